/** Seeded contents for the buffers of ggml's kernels, by the types that a kernel declares for them. */

import { f16FromBits, f16ToBits, f32FromBits, f32ToBits } from "../../../src/ir/bits.js";
import { pipelineLayout } from "../aco/compile.js";
import { bytesOf, viewOf } from "../bytes.js";
import { Random } from "../random.js";
import { elementCount, type Member, type Resource, readInterface, type ShaderInterface } from "../spirv-interface.js";
import type { GgmlLaunch } from "./parameters.js";

const BUFFER_BYTES = 1 << 18;

export interface FloatType {
  bytes: 2 | 4;
  fractionBits: number;
  toBits(value: number): number;
  fromBits(bits: number): number;
}

const FLOAT: FloatType = { bytes: 4, fractionBits: 23, toBits: f32ToBits, fromBits: f32FromBits };
const HALF: FloatType = { bytes: 2, fractionBits: 10, toBits: f16ToBits, fromBits: f16FromBits };
const BRAIN: FloatType = {
  bytes: 2,
  fractionBits: 7,
  toBits: (x) => f32ToBits(x) >>> 16,
  fromBits: (bits) => f32FromBits(bits << 16),
};

function floatType(type: string, kernel = ""): FloatType | undefined {
  if (/^(float$|vec|mat)/.test(type)) return FLOAT;
  if (/^(float16|f16)/.test(type)) return HALF;
  return kernel.includes("bf16") && /^(uint16|u16)/.test(type) ? BRAIN : undefined;
}

/** Blocks that hold their scale in integers: their bytes, and those that would make it huge, with a safe value. */
const SCALES: readonly [kernel: RegExp, blockBytes: number, offsets: number[], tame: (byte: number) => number][] = [
  [/mxfp4/, 17, [0], (byte) => 122 + (byte & 3)],
  [/nvfp4/, 36, [0, 1, 2, 3], (byte) => byte & 0x3f],
  [/iq1_m/, 56, [55], (byte) => 0x20 | (byte & 15)],
];

/** The offsets of a block's halves. */
function halvesIn(type: string, types: ShaderInterface["types"]): number[] {
  if (floatType(type) === HALF)
    return Array.from({ length: Number(/vec(\d)/.exec(type)?.[1] ?? 1) }, (_, at) => 2 * at);
  return (types[type]?.members ?? []).flatMap((member) =>
    Array.from({ length: elementCount(member) }, (_, at) => member.offset + at * (member.array_stride ?? 0)).flatMap(
      (start) => halvesIn(member.type, types).map((offset) => start + offset),
    ),
  );
}

export interface GgmlBuffer {
  bytes: Uint8Array;
  /** Absent for integers and quantised blocks. */
  floats?: FloatType;
  /** The bytes of an element or a block. */
  stride: number;
}

/** `views` are the elements of each array that is declared at one binding. */
function randomBuffer(kernel: string, views: Member[], types: ShaderInterface["types"], random: Random): GgmlBuffer {
  const bytes = bytesOf(random.words(BUFFER_BYTES / 4));
  const view = viewOf(bytes);
  // Nothing is near zero, so that no quotient is huge and no half is a denormal.
  const put = (type: FloatType, offset: number, largest: number): void => {
    const value = largest * (1 / 16 + (15 / 16) * random.fraction()) * random.pick([1, -1]);
    view[type.bytes === 4 ? "setUint32" : "setUint16"](offset, type.toBits(value), true);
  };
  const floats = views.map(({ type }) => floatType(type, kernel)).find(Boolean);
  for (let at = 0; floats && at < BUFFER_BYTES; at += floats.bytes) put(floats, at, 2);
  for (const { type, array_stride: stride = BUFFER_BYTES } of views.filter(({ type }) => !floats && type in types)) {
    const halves = halvesIn(type, types);
    const [, , offsets = [], tame] = SCALES.find(([name, size]) => name.test(kernel) && size === stride) ?? [];
    for (let block = 0; block + stride <= BUFFER_BYTES; block += stride) {
      for (const offset of halves) put(HALF, block + offset, 1 / 64);
      for (const offset of offsets) bytes[block + offset] = tame!(bytes[block + offset]!);
    }
  }
  return { bytes, floats, stride: Math.max(4, ...views.map(({ array_stride = 0 }) => array_stride)) };
}

/** By binding. */
export function ggmlBuffers(kernel: string, spirv: Uint32Array, { words = {} }: GgmlLaunch): Map<number, GgmlBuffer> {
  const { resources, types } = readInterface(spirv);
  const bufferAt = ({ binding }: Resource): GgmlBuffer => {
    const given = words[binding];
    if (given) return { bytes: bytesOf(new Uint32Array(BUFFER_BYTES / 4).map((_, index) => given(index))), stride: 4 };
    const views = resources.filter((each) => each.binding === binding).map(({ type }) => types[type]!.members[0]!);
    return randomBuffer(kernel, views, types, new Random(binding));
  };
  return new Map(pipelineLayout([spirv]).map((resource) => [resource.binding, bufferAt(resource)]));
}
