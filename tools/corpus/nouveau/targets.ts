/** Render targets: clearing them, and copying between them. */
import { formatInfo } from "../../../src/jobs/image-layout.js";
import type { JobImage } from "../../../src/jobs/job.js";
import { TexelCodec } from "../../../src/runtime/texels.js";
import { times } from "../../../src/support/lists.js";
import type { GpuMemory } from "./memory.js";
import { Blit, Graphics, NotModelled, type Registers } from "./methods.js";
import { type Rows, readRows, tiledRows, writeRows } from "./surfaces.js";

/** VkFormat names by the hardware's numbers, for colour and for depth. */
const FORMATS: Readonly<Record<number, string>> = {
  10: "D32_SFLOAT",
  19: "D16_UNORM",
  20: "X8_D24_UNORM_PACK32",
  21: "X8_D24_UNORM_PACK32",
  192: "R32G32B32A32_SFLOAT",
  193: "R32G32B32A32_SINT",
  194: "R32G32B32A32_UINT",
  198: "R16G16B16A16_UNORM",
  202: "R16G16B16A16_SFLOAT",
  203: "R32G32_SFLOAT",
  207: "B8G8R8A8_UNORM",
  209: "A2B10G10R10_UNORM_PACK32",
  213: "R8G8B8A8_UNORM",
  214: "R8G8B8A8_SRGB",
  218: "R16G16_UNORM",
  222: "R16G16_SFLOAT",
  224: "B10G11R11_UFLOAT_PACK32",
  227: "R32_SINT",
  228: "R32_UINT",
  229: "R32_SFLOAT",
  230: "B8G8R8A8_UNORM",
  234: "R8G8_UNORM",
  238: "R16_UNORM",
  242: "R16_SFLOAT",
  243: "R8_UNORM",
  249: "R8G8B8A8_UNORM",
};

export interface Target {
  image: JobImage;
  /** One run for each layer. */
  rows: Rows[];
}

function target(address: number, code: number, width: number, height: number, layers = 1, layerStride = 0): Target {
  const format = FORMATS[code];
  if (!format) throw new NotModelled(`the render target format ${code}`);
  const rowBytes = width * formatInfo(format).blockBytes;
  return {
    image: { dimension: layers > 1 ? "2d-array" : "2d", format, size: [width, height, 1], layers },
    rows: Array.from({ length: layers }, (_, layer) => tiledRows(address + layer * layerStride, rowBytes, height)),
  };
}

export function colorTargets(registers: Registers): Target[] {
  if (registers.word(Graphics.Multisample) !== 0) throw new NotModelled("multisampled render targets");
  return Array.from({ length: registers.word(Graphics.TargetCount) & 15 }, (_, index) => {
    const at = Graphics.Targets + 0x40 * index;
    const [width, height, format, , layers, layerStride] = registers.words.subarray(at / 4 + 2);
    return format ? [target(registers.address(at), format, width!, height!, layers! & 0xffff, 4 * layerStride!)] : [];
  }).flat();
}

export function depthTarget(registers: Registers): Target | undefined {
  if (!registers.word(Graphics.HasDepthTarget)) return undefined;
  const [width, height] = registers.words.subarray(Graphics.DepthSize / 4);
  return target(registers.address(Graphics.DepthTarget), registers.word(Graphics.DepthFormat), width!, height!);
}

function fill(memory: GpuMemory, { image, rows }: Target, layer: number, values: number[]): void {
  const texel = new TexelCodec(image.format).encode(values);
  const run = rows[layer] ?? rows[0]!;
  writeRows(memory, [run], Buffer.alloc(run.bytes * run.count, texel));
}

export function clear(memory: GpuMemory, registers: Registers): void {
  const what = registers.word(Graphics.Clear);
  const layer = what >>> 10;
  const color = what & 0x3c ? colorTargets(registers)[(what >> 6) & 15] : undefined;
  const depth = what & 1 ? depthTarget(registers) : undefined;
  const kind = color?.image.format.endsWith("INT") ? "word" : "float";
  if (color) fill(memory, color, layer, registers.four(Graphics.ClearColor, kind));
  if (depth) fill(memory, depth, layer, [registers.float(Graphics.ClearDepth), 0, 0, 0]);
}

function blitSurface(registers: Registers, at: number): Target {
  const [format, linear, , , , pitch, width, height] = registers.words.subarray(at / 4);
  const surface = target(registers.address(at + 0x20), format!, width!, height!);
  if (linear) surface.rows[0]!.pitch = pitch!;
  return surface;
}

/** Runs the 2D engine, which the driver uses to convert what it reads back. */
export function blit(memory: GpuMemory, registers: Registers): void {
  const [source, destination] = [blitSurface(registers, Blit.Source), blitSurface(registers, Blit.Destination)];
  const [x, y, width, height] = registers.four(Blit.Rectangle, "word");
  const fixed = (index: number): number =>
    registers.word(Blit.Steps + 8 * index) / 2 ** 32 + (registers.word(Blit.Steps + 8 * index + 4) | 0);
  if (fixed(0) !== 1 || Math.abs(fixed(1)) !== 1) throw new NotModelled("blits that scale");
  const rowsAt = ({ image, rows: [whole] }: Target, left: number, top: number, step: number): Rows[] => {
    const { blockBytes } = formatInfo(image.format);
    const { address, pitch } = whole!;
    const rowAt = (row: number): number => address + (top + step * row) * pitch + left * blockBytes;
    return times(height, (row) => ({ address: rowAt(row), pitch, bytes: width * blockBytes, count: 1 }));
  };
  const texels = readRows(memory, rowsAt(source, Math.floor(fixed(2)), Math.floor(fixed(3)), fixed(1)));
  const [from, to] = [source.image.format, destination.image.format];
  const converted = from === to ? texels : new TexelCodec(to).encode(new TexelCodec(from).decode(texels));
  writeRows(memory, rowsAt(destination, x, y, 1), converted);
}
