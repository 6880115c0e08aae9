/**
 * Images in the GPU's memory. Only the GPU touches tiled images, so here each level simply holds its rows in order,
 * within the room that the driver's tiling leaves for it.
 */
import type { MaxwellImage } from "../../../src/guests/maxwell/descriptors/headers.js";
import type { Size3 } from "../../../src/guests/state.js";
import { formatInfo } from "../../../src/jobs/image-layout.js";
import { alignUp } from "../bytes.js";
import type { GpuMemory } from "./memory.js";
import { Copy, type Registers } from "./methods.js";

/** A tile is 64 bytes by 8 rows. */
const TILE_BYTES = 64;
const TILE_ROWS = 8;

/** A run of rows. */
export interface Rows {
  address: number;
  pitch: number;
  bytes: number;
  count: number;
}

export function tiledRows(address: number, bytes: number, count: number): Rows {
  return { address, pitch: alignUp(bytes, TILE_BYTES), bytes, count };
}

/** The rows of every run, tightly packed. */
export function readRows(memory: GpuMemory, runs: readonly Rows[]): Uint8Array {
  const packed = new Uint8Array(runs.reduce((sum, { bytes, count }) => sum + bytes * count, 0));
  let at = 0;
  for (const { address, pitch, bytes, count } of runs) {
    const spread = memory.read(address, pitch * count);
    for (let row = 0; row < count; row++, at += bytes)
      packed.set(spread.subarray(row * pitch, row * pitch + bytes), at);
  }
  return packed;
}

export function writeRows(memory: GpuMemory, runs: readonly Rows[], packed: Uint8Array): void {
  let at = 0;
  for (const { address, pitch, bytes, count } of runs) {
    const spread = memory.read(address, pitch * (count - 1) + bytes);
    for (let row = 0; row < count; row++, at += bytes) spread.set(packed.subarray(at, at + bytes), row * pitch);
    memory.write(address, spread);
  }
}

/** A block shrinks with the level, to no more than twice what it must hold. */
function blockOf(most: number, unit: number, length: number): number {
  let size = unit << most;
  while (size > unit && size / 2 >= length) size /= 2;
  return size;
}

export function sizeAtLevel({ size }: MaxwellImage, level: number): Size3 {
  return size.map((length) => Math.max(1, length >> level)) as unknown as Size3;
}

/** The runs of the levels that a shader sees, each with all its layers. */
export function rowsOfImage(image: MaxwellImage): Rows[] {
  const { address, size, layers, block, pitch } = image;
  const { blockBytes, blockWidth, blockHeight } = formatInfo(image.format);
  const rowBytes = (width: number): number => Math.ceil(width / blockWidth) * blockBytes;
  if (image.shape === "buffer" || pitch) {
    return [{ address, pitch: pitch ?? rowBytes(size[0]), bytes: rowBytes(size[0]), count: size[1] }];
  }
  let end = 0;
  const levels = Array.from({ length: image.levels }, (_, level) => {
    const [width, height, depth] = sizeAtLevel(image, level);
    const rowCount = Math.ceil(height / blockHeight);
    const rows = tiledRows(address + end, rowBytes(width), rowCount * depth);
    const paddedRows = alignUp(rowCount, blockOf(block[0], TILE_ROWS, rowCount));
    end += rows.pitch * paddedRows * alignUp(depth, blockOf(block[1], 1, depth));
    return rows;
  });
  const layerStride = alignUp(end, (TILE_BYTES * TILE_ROWS) << (block[0] + block[1]));
  return levels
    .slice(image.view[0], image.view[1] + 1)
    .flatMap((rows) =>
      Array.from({ length: layers }, (_, layer) => ({ ...rows, address: rows.address + layer * layerStride })),
    );
}

/** Runs the copy engine. */
export function copy(memory: GpuMemory, registers: Registers): void {
  const flags = registers.word(Copy.Start);
  const [sourceLinear, destinationLinear, hasRows, hasComponents] = [7, 8, 9, 10].map((bit) => (flags >> bit) & 1);
  const components = registers.word(Copy.Components);
  const texelBytes = hasComponents ? (((components >> 16) & 3) + 1) * (((components >> 20) & 3) + 1) : 1;
  const bytes = registers.word(Copy.Width) * texelBytes;
  const count = hasRows ? registers.word(Copy.Height) : 1;
  const side = (at: number, linear: number | undefined, pitchAt: number, surfaceAt: number): Rows => {
    const address = registers.address(at);
    if (linear) return { address, pitch: hasRows ? registers.word(pitchAt) : bytes, bytes, count };
    const [, width, height, , slice, origin] = registers.words.subarray(surfaceAt / 4);
    const pitch = alignUp(width! * texelBytes, TILE_BYTES);
    const [x, y] = [origin! & 0xffff, slice! * height! + (origin! >>> 16)];
    return { address: address + y * pitch + x * texelBytes, pitch, bytes, count };
  };
  const source = side(Copy.Source, sourceLinear, Copy.SourcePitch, Copy.SourceSurface);
  const destination = side(Copy.Destination, destinationLinear, Copy.DestinationPitch, Copy.DestinationSurface);
  writeRows(memory, [destination], readRows(memory, [source]));
}
