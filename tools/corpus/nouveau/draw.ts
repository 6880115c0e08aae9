/** Reads the fixed-function state of a draw out of the graphics engine's registers. */

import type { MachineState } from "../../../src/guests/index.js";
import type { Tessellation } from "../../../src/guests/state.js";
import { COMPARES, type GuestTopology } from "../../../src/jobs/descriptions.js";
import type { JobAttribute, JobDraw } from "../../../src/jobs/job.js";
import { times } from "../../../src/support/lists.js";
import { bytesOf } from "../bytes.js";
import { feedbackLayouts } from "./feedback.js";
import type { GpuMemory } from "./memory.js";
import { Graphics, Macro, NotModelled, type Registers } from "./methods.js";
import { viewportState } from "./output.js";

/** By OpenGL's numbers. */
const TOPOLOGIES: readonly GuestTopology[] = [
  ...(["points", "lines", "line-strip", "line-strip", "triangles", "triangle-strip", "triangle-fan"] as const),
  ...(["quads", "quads", "triangles", "lines-adjacency", "line-strip-adjacency", "triangles-adjacency"] as const),
  ...(["triangle-strip-adjacency", "patches"] as const),
];

/** Line loops, quad strips and polygons, from a run of indices to those of their topology above. */
const REORDERED: Readonly<Record<number, (run: number[], provokingLast: boolean) => number[]>> = {
  2: (run) => (run.length < 2 ? [] : [...run, run[0]!]),
  8: (run, last) =>
    times(Math.max((run.length >> 1) - 1, 0), (quad) =>
      (last ? [2, 0, 1, 3] : [0, 1, 3, 2]).map((at) => run[2 * quad + at]!),
    ).flat(),
  9: (run, last) =>
    run.slice(2).flatMap((index, at) => (last ? [run[at + 1]!, index, run[0]!] : [run[0]!, run[at + 1]!, index])),
};
const RESTART = 0xffff_ffff;

/** Components and their bits, by an attribute's size code. */
const ATTRIBUTE_SIZES: Readonly<Record<number, readonly [number, number]>> = {
  1: [4, 32],
  2: [3, 32],
  3: [4, 16],
  4: [2, 32],
  5: [3, 16],
  10: [4, 8],
  15: [2, 16],
  18: [1, 32],
  19: [3, 8],
  24: [2, 8],
  27: [1, 16],
  29: [1, 8],
};
const ATTRIBUTE_TYPES = ["", "SNORM", "UNORM", "SINT", "UINT", "USCALED", "SSCALED", "SFLOAT"];

/** The vertices between a begin and an end. */
export interface Batch {
  primitive: number;
  first: number;
  count: number;
  indexed: boolean;
  /** Indices that came in the command stream, in place of a buffer. */
  inline?: number[];
  instances: number;
}

function formatOf(components: number, bits: number, type: number): string {
  return `${[..."RGBA".slice(0, components)].map((channel) => channel + bits).join("")}_${ATTRIBUTE_TYPES[type]}`;
}

/** `constants` holds the type and the four words of each attribute that has no array. */
export function attributeAt(
  memory: GpuMemory,
  registers: Registers,
  constants: ReadonlyMap<number, Uint32Array>,
  location: number,
): JobAttribute {
  const word = registers.word(Graphics.AttributeFormats + 4 * location);
  const buffer = Graphics.VertexBuffers + 16 * (word & 31);
  if (word & 0x40 || !(registers.word(buffer) & 0x1000)) {
    const constant = constants.get(location) ?? Uint32Array.of(7 << 16, 0, 0, 0, 0x3f800000);
    return {
      location,
      format: formatOf(4, 32, (constant[0]! >> 16) & 7),
      bytes: bytesOf(constant.slice(1)),
      stride: 0,
    };
  }
  const size = ATTRIBUTE_SIZES[(word >> 21) & 63];
  const perInstance = ((registers.word(Macro.PerInstance + 4) >> (word & 31)) & 1) === 1;
  if (!size || word >>> 31) throw new NotModelled("packed vertex formats");
  if (perInstance && registers.word(buffer + 12) !== 1) throw new NotModelled("instance divisors");
  const start = registers.address(buffer + 4) + ((word >> 7) & 0x3fff);
  const bytes = memory.read(start, registers.address(Graphics.VertexLimits + 8 * (word & 31)) + 1 - start);
  return {
    location,
    format: formatOf(...size, (word >> 27) & 7),
    bytes,
    stride: registers.word(buffer) & 0xfff,
    perInstance,
  };
}

function vertexRange(
  memory: GpuMemory,
  registers: Registers,
  { first, count, indexed, inline, primitive }: Batch,
): Pick<JobDraw, "count" | "firstVertex" | "indices" | "primitiveRestart"> {
  const reorder = REORDERED[primitive];
  if (!indexed && !reorder) return { count, firstVertex: first };
  const size = 1 << registers.word(Graphics.IndexFormat);
  const stored =
    indexed &&
    !inline &&
    Buffer.from(memory.read(registers.address(Graphics.IndexBuffer) + first * size, count * size));
  const restart =
    indexed && registers.word(Graphics.PrimitiveRestart) ? registers.word(Graphics.RestartIndex) : undefined;
  const runs: number[][] = [[]];
  for (const index of inline ?? times(count, (at) => (stored ? stored.readUIntLE(at * size, size) : first + at))) {
    if (index === restart) runs.push([]);
    else runs.at(-1)!.push(index);
  }
  const provokingLast = registers.word(Graphics.ProvokingLast) !== 0;
  const indices = runs.flatMap((run) => [...(reorder?.(run, provokingLast) ?? run), RESTART]).slice(0, -1);
  return {
    count: indices.length,
    firstVertex: indexed ? registers.word(Graphics.IndexBias) | 0 : 0,
    indices: { bytes: bytesOf(Uint32Array.from([...indices, 0])), bits: 32 },
    primitiveRestart: runs.length > 1,
  };
}

export function drawState(memory: GpuMemory, registers: Registers, batch: Batch): Omit<JobDraw, "targets"> {
  const topology = TOPOLOGIES[batch.primitive]!;
  const culled = registers.word(Graphics.CulledFace) === 0x404 ? "front" : "back";
  return {
    ...vertexRange(memory, registers, batch),
    ...viewportState(registers),
    topology,
    patchVertices: topology === "patches" ? registers.word(Graphics.PatchVertices) : undefined,
    tessellationLevels: [0, 4, 8, 12, 16, 20].map((at) => registers.float(Graphics.TessellationLevels + at)),
    instances: batch.instances,
    firstInstance: registers.word(Graphics.FirstInstance),
    provokingLast: registers.word(Graphics.ProvokingLast) !== 0,
    frontFace: registers.word(Graphics.FrontFace) & 1 ? "counter-clockwise" : "clockwise",
    cull: registers.word(Graphics.Culling) ? culled : "none",
    depthCompare: COMPARES[registers.word(Graphics.DepthCompare) & 7],
    tessellationOrigin: "lower-left",
    rasterizerDiscard: registers.word(Graphics.Rasterizes) === 0,
    pointOrigin: registers.word(Graphics.PointCoordinates) & 4 ? "upper-left" : "lower-left",
    alphaTest: registers.word(Graphics.AlphaTest) ? COMPARES[registers.word(Graphics.AlphaCompare) & 7] : undefined,
    alphaReference: registers.float(Graphics.AlphaReference),
    blendConstants: registers.four(Graphics.BlendConstants, "float"),
  };
}

function tessellationOf(registers: Registers): Tessellation {
  const mode = registers.word(Graphics.TessellationMode);
  const domain = (["isolines", "triangles", "quads"] as const)[mode & 3]!;
  const clockwise = (mode & 0x100) !== 0;
  const connected = domain === "isolines" ? clockwise : (mode & 0x200) !== 0;
  return {
    domain,
    spacing: (["equal", "fractional-odd", "fractional-even"] as const)[(mode >> 4) & 3]!,
    output: !connected ? "points" : clockwise ? "clockwise" : "counter-clockwise",
  };
}

const SHADE_MODEL_FLAT = 0x1d00;

/** What the shaders of a draw must be compiled for. */
export function pipelineState(registers: Registers): MachineState {
  const modes = registers.word(Graphics.DistanceModes);
  return {
    tessellation: tessellationOf(registers),
    cullDistances: [0, 1, 2, 3, 4, 5, 6, 7].reduce((mask, index) => mask | (((modes >> (4 * index)) & 1) << index), 0),
    earlyFragmentTests: registers.word(Graphics.EarlyFragmentTests) !== 0,
    negateY: false,
    twoSidedColors: registers.word(Graphics.TwoSidedColors) !== 0,
    flatShading: registers.word(Graphics.ShadeModel) === SHADE_MODEL_FLAT,
  };
}

/** What only the last stage before the rasteriser is told. */
export function rasterState(registers: Registers): MachineState {
  const fixedSize = !(registers.word(Graphics.ShaderPointSize) & 1);
  return {
    transformFeedback: feedbackLayouts(registers),
    clipDistances: registers.word(Graphics.ClipDistances),
    clampColors: registers.word(Graphics.ClampColors) !== 0,
    pointSize: fixedSize ? registers.float(Graphics.PointSize) : undefined,
  };
}

/** What only a fragment shader is told, of a draw whose primitives may be points. */
export function spriteState(registers: Registers): MachineState {
  return registers.word(Graphics.PointSprites)
    ? { pointCoordReplace: (registers.word(Graphics.PointCoordinates) >> 3) & 0x3ff }
    : {};
}
