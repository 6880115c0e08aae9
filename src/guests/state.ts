/**
 * Machine state: what the hardware is told beside the code.
 *
 * Every field is optional. A front end infers a missing one from the code and reports an `Assumption`.
 * Guest addresses are plain numbers: they count modulo 2^48, which a double holds exactly.
 */

import type { PipelineState } from "../link/state.js";

export const STAGES = ["compute", "vertex", "tess-control", "tess-evaluation", "geometry", "fragment"] as const;
export type Stage = (typeof STAGES)[number];

/** What emulators, APIs and people call each. */
const STAGE_NAMES: Record<Stage, string> = {
  compute: "cs comp",
  vertex: "vs va vb es ls vert",
  "tess-control": "tc tcs hs tesc hull tessellation-control",
  "tess-evaluation": "te tes tese domain tess-eval tessellation-evaluation",
  geometry: "gs geom",
  fragment: "ps fs frag pixel",
};

/** In either case, and with any separator between its words or none. */
export function stageNamed(name: string): Stage | undefined {
  const plain = (text: string): string => text.toLowerCase().replace(/[-_ ]/g, "");
  return STAGES.find((stage) => [stage, ...STAGE_NAMES[stage].split(" ")].some((each) => plain(each) === plain(name)));
}

export type Size3 = readonly [x: number, y: number, z: number];

export const ADDRESS_SPACE = 2 ** 48;

/** Reads exactly `length` bytes of guest memory, or gives `undefined` where any of them is not mapped. */
export type ReadMemory = (address: number, length: number) => Uint8Array | undefined;

/** Reads exactly `length` bytes of a constant bank, or gives `undefined` where the host has none. */
export type ReadConstantBank = (bank: number, offset: number, length: number) => Uint8Array | undefined;

/** The fields that the core reads. Each guest's state adds its own. */
export interface CommonState {
  isa?: string;
  stage?: Stage;
  workgroupSize?: Size3;
  /** Shared memory of one workgroup. It overrides the size that a register gives. */
  sharedBytes?: number;
  /** What each render target's format takes. */
  targetTypes?: readonly NumericType[];
  /** The fixed functions around it. Only the last stage before the rasteriser, and the one after it, are changed. */
  pipeline?: PipelineState;
  /** For a stage that is compiled alone: by location, the components that the stage before it writes, as bits. */
  previousOutputs?: readonly number[];
  /** Likewise those that the next one reads. */
  nextInputs?: readonly number[];

  // The rest is where a shader's resources are found. None of it is built into the output.
  /** Guest address of the code's first byte, for absolute calls and code that reads its own address. */
  codeAddress?: number;
  readMemory?: ReadMemory;
  readConstantBank?: ReadConstantBank;
  /** The allocation that holds an address. A pointer is taken to stay in its own; without this, it may lead anywhere. */
  allocationAt?: (address: number) => { address: number; size: number } | undefined;
  /** The registers that the driver fills before the shader starts, from the first. */
  userData?: readonly number[];
  /** The words of every descriptor that the shader may compute in a way that no chain describes. */
  resident?: Partial<Record<"images" | "samplers", readonly (readonly number[])[]>>;
  /** Where the 64 KiB of the global data share lie in guest memory. */
  gdsAddress?: number;
  /** Guest address of the table of texture headers, which handles index. */
  texturePool?: number;
  /** Likewise of sampler headers. */
  samplerPool?: number;
  /** Guest address of the table of border colours, of 16 bytes each, which samplers index. */
  borderColors?: number;
}

export const NUMERIC_TYPES = ["float", "uint", "sint"] as const;
export type NumericType = (typeof NUMERIC_TYPES)[number];

export const INPUT_PRIMITIVES = ["points", "lines", "triangles", "lines-adjacency", "triangles-adjacency"] as const;
export type InputPrimitive = (typeof INPUT_PRIMITIVES)[number];

export const OUTPUT_PRIMITIVES = ["points", "line-strip", "triangle-strip"] as const;
export type OutputPrimitive = (typeof OUTPUT_PRIMITIVES)[number];

export interface Tessellation {
  domain: "triangles" | "quads" | "isolines";
  spacing: "equal" | "fractional-odd" | "fractional-even";
  output: "points" | "clockwise" | "counter-clockwise";
}

/** One slot of a kernel's argument block, as its file describes it. */
export interface KernelArgument {
  /** The metadata's `.value_kind`: `global_buffer`, `by_value`, `dynamic_shared_pointer`, `image`, `hidden_...`. */
  kind: string;
  offset: number;
  size: number;
  name?: string;
  /** The source's type, such as `float4*` or `image2d_t`. */
  typeName?: string;
  addressSpace?: string;
  /** `read_only`, `write_only` or `read_write`, for images. */
  access?: string;
  /** Alignment of the local memory that a `dynamic_shared_pointer` points to. */
  pointeeAlign?: number;
}
