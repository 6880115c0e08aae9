/** What a draw or launch can reach: the buffers that the driver's bank lists, and the images and samplers in the pools. */
import type { Region } from "../../../src/formats/memory.js";
import {
  decodeSamplerHeader,
  decodeTextureHeader,
  HEADER_WORDS,
} from "../../../src/guests/maxwell/descriptors/headers.js";
import type { ImageDimension, SamplerDescription } from "../../../src/jobs/descriptions.js";
import type { GuestImage, GuestSampler, JobData } from "../../../src/jobs/job.js";
import { wordsOf } from "../bytes.js";
import type { GpuMemory } from "./memory.js";
import { Graphics, type Registers } from "./methods.js";
import { type Rows, readRows, rowsOfImage, sizeAtLevel, writeRows } from "./surfaces.js";

/** Where the driver's bank lists buffers, each as an address and a size in four words: offset and count. */
export const STORAGE_BUFFERS = [0x2a0, 32] as const;
export const COMPUTE_UNIFORM_BUFFERS = [0x120, 13] as const;
/** Tests make few textures, and slots are handed out in order. */
const POOL_SLOTS = 256;
/** Where shaders are told that the texture pool lies, apart from the code segment, whose addresses start at 0. */
export const POOL_ALIAS = 2 ** 40;

export interface Range {
  address: number;
  size: number;
}

export function listedBuffers(driverBank: Uint8Array, [offset, count]: readonly [number, number]): Range[] {
  const words = wordsOf(driverBank.subarray(offset, offset + 16 * count));
  return Array.from({ length: count }, (_, index) => ({
    address: words[4 * index]! + words[4 * index + 1]! * 2 ** 32,
    size: words[4 * index + 2]!,
  }));
}

function merged(ranges: readonly Range[]): Range[] {
  const result: Range[] = [];
  for (const { address, size } of ranges.filter(({ size }) => size > 0).sort((a, b) => a.address - b.address)) {
    const last = result.at(-1);
    if (last && address <= last.address + last.size) last.size = Math.max(last.size, address + size - last.address);
    else result.push({ address, size });
  }
  return result;
}

/** Vulkan has three border colours. The nearest is taken. */
function borderOf([red, , , alpha]: number[]): SamplerDescription["border"] {
  return red ? "opaque-white" : alpha ? "opaque-black" : "transparent-black";
}

/** The data of one job, and how its results get back into the GPU's memory. */
export class JobResources {
  readonly images: GuestImage[] = [];
  readonly samplers: GuestSampler[] = [];
  readonly memory: Region[] = [];
  private readonly homes = new Map<JobData, readonly Rows[]>();

  constructor(
    private readonly gpu: GpuMemory,
    graphics: Registers,
    buffers: readonly Range[],
  ) {
    for (const { address, size } of merged(buffers)) {
      this.memory.push(this.load({ address }, [{ address, pitch: size, bytes: size, count: 1 }]));
    }
    const texturePool = graphics.address(Graphics.TexturePool);
    this.memory.push({ address: POOL_ALIAS, bytes: gpu.read(texturePool, 4 * HEADER_WORDS * POOL_SLOTS) });
    for (const [slot, words] of this.pool(texturePool)) this.addImage(slot, words);
    for (const [slot, words] of this.pool(graphics.address(Graphics.SamplerPool))) {
      const { borderColor, ...sampler } = decodeSamplerHeader(words);
      this.samplers.push({ ...sampler, border: borderOf(borderColor), slot });
    }
  }

  /** Gives `data` the contents of `rows`, and remembers where they came from. */
  load<Data extends object>(data: Data, rows: readonly Rows[]): Data & { bytes: Uint8Array } {
    const loaded = { ...data, bytes: readRows(this.gpu, rows) };
    this.homes.set(loaded, rows);
    return loaded;
  }

  /** Only what changed is written, since several images may view the same memory. */
  storeBack(contents: ReadonlyMap<JobData, Uint8Array>): void {
    for (const [data, rows] of this.homes) {
      const bytes = contents.get(data);
      if (bytes && Buffer.compare(bytes, data.bytes!) !== 0) writeRows(this.gpu, rows, bytes);
    }
  }

  private pool(address: number): [slot: number, words: Uint32Array][] {
    const words = wordsOf(this.gpu.read(address, 4 * HEADER_WORDS * POOL_SLOTS));
    const headers = Array.from({ length: POOL_SLOTS }, (_, slot) =>
      words.subarray(slot * HEADER_WORDS, (slot + 1) * HEADER_WORDS),
    );
    return [...headers.entries()].filter(([, header]) => header.some(Boolean));
  }

  private addImage(slot: number, words: Uint32Array): void {
    const image = decodeTextureHeader(words);
    const { format, layers, swizzle, samples, view } = image;
    const dimension = image.shape.replace("-ms", "") as ImageDimension | "buffer";
    const levels = view[1] - view[0] + 1;
    const description = { dimension, format, size: sizeAtLevel(image, view[0]), layers, levels, samples, swizzle };
    this.images.push(this.load({ ...description, slot }, rowsOfImage(image)));
  }
}
