/** Reads the fixed-function state of a draw out of the graphics engine's registers. */

import type { MachineState } from "../../../src/guests/index.js";
import type { InputPrimitive, Tessellation } from "../../../src/guests/state.js";
import { COMPARES, type Topology } from "../../../src/jobs/descriptions.js";
import type { JobAttribute, JobDraw } from "../../../src/jobs/job.js";
import { bytesOf } from "../bytes.js";
import type { GpuMemory } from "./memory.js";
import { Graphics, Macro, NotModelled, type Registers } from "./methods.js";

const QUADS = 7;
/** By OpenGL's numbers. Quads are split into triangles. */
const TOPOLOGIES: readonly (readonly [Topology, InputPrimitive] | undefined)[] = [
  ["points", "points"],
  ["lines", "lines"],
  undefined,
  ["line-strip", "lines"],
  ["triangles", "triangles"],
  ["triangle-strip", "triangles"],
  ["triangle-fan", "triangles"],
  ["triangles", "triangles"],
  ["triangle-strip", "triangles"],
  ["triangle-fan", "triangles"],
  ["lines-adjacency", "lines-adjacency"],
  ["line-strip-adjacency", "lines-adjacency"],
  ["triangles-adjacency", "triangles-adjacency"],
  ["triangle-strip-adjacency", "triangles-adjacency"],
  ["patches", "triangles"],
];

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
  batch: Batch,
): Pick<JobDraw, "count" | "firstVertex" | "indices"> {
  const { first, count } = batch;
  if (!batch.indexed && batch.primitive !== QUADS) return { count, firstVertex: first };
  const size = 1 << registers.word(Graphics.IndexFormat);
  const stored = batch.indexed
    ? Buffer.from(memory.read(registers.address(Graphics.IndexBuffer) + first * size, count * size))
    : undefined;
  let indices = Array.from({ length: count }, (_, index) => stored?.readUIntLE(index * size, size) ?? first + index);
  if (batch.primitive === QUADS) {
    indices = Array.from({ length: count >> 2 }, (_, quad) =>
      [0, 1, 3, 1, 2, 3].map((corner) => indices[4 * quad + corner]!),
    ).flat();
  }
  const firstVertex = batch.indexed ? registers.word(Graphics.IndexBias) | 0 : 0;
  return { count: indices.length, firstVertex, indices: { bytes: bytesOf(Uint32Array.from(indices)), bits: 32 } };
}

function topologyOf({ primitive }: Batch): readonly [Topology, InputPrimitive] {
  const topology = TOPOLOGIES[primitive];
  if (!topology) throw new NotModelled("line loops");
  return topology;
}

export function drawState(memory: GpuMemory, registers: Registers, batch: Batch): Omit<JobDraw, "targets"> {
  if (registers.word(Graphics.StreamOutput)) throw new NotModelled("transform feedback");
  if (!registers.word(Graphics.TransformsViewport)) throw new NotModelled("the draws that the driver blits with");
  if (registers.word(Macro.BlendEnables)) throw new NotModelled("blending");
  const [scaleX, scaleY, , x, y] = [0, 4, 8, 12, 16].map((at) => registers.float(Graphics.Viewport + at)) as number[];
  const [topology] = topologyOf(batch);
  const culled = registers.word(Graphics.CulledFace) === 0x404 ? "front" : "back";
  return {
    ...vertexRange(memory, registers, batch),
    topology,
    patchVertices: topology === "patches" ? registers.word(Graphics.PatchVertices) : undefined,
    tessellationLevels: [0, 4, 8, 12, 16, 20].map((at) => registers.float(Graphics.TessellationLevels + at)),
    instances: batch.instances,
    firstInstance: registers.word(Graphics.FirstInstance),
    viewport: [x! - scaleX!, y! - scaleY!, 2 * scaleX!, 2 * scaleY!],
    depthMinusOneToOne: registers.word(Graphics.DepthFromZero) === 0,
    provokingLast: registers.word(Graphics.ProvokingLast) !== 0,
    frontFace: registers.word(Graphics.FrontFace) & 1 ? "counter-clockwise" : "clockwise",
    cull: registers.word(Graphics.Culling) ? culled : "none",
    depthCompare: COMPARES[registers.word(Graphics.DepthCompare) & 7],
    tessellationOrigin: "lower-left",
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
export function pipelineState(registers: Registers, batch: Batch, tessellates: boolean): MachineState {
  const tessellation = tessellationOf(registers);
  const fromPatches =
    tessellation.output === "points" ? "points" : tessellation.domain === "isolines" ? "lines" : "triangles";
  const modes = registers.word(Graphics.DistanceModes);
  return {
    tessellation,
    inputPrimitive: tessellates ? fromPatches : topologyOf(batch)[1],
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
    clipDistances: registers.word(Graphics.ClipDistances),
    clampColors: registers.word(Graphics.ClampColors) !== 0,
    pointSize: fixedSize ? registers.float(Graphics.PointSize) : undefined,
  };
}
