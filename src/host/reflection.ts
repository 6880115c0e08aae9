/**
 * The reflection: plain JSON that tells a host what a recompiled shader needs. See docs/host.md.
 * Fields that SPIRV-Cross's reflection also has keep its names. A number called an origin is a row of `origins`.
 */

import type { Isa } from "../guests/index.js";
import type { Size3, Stage } from "../guests/state.js";
import type { DeclaredBinding, DescriptorType } from "../ir/interface.js";
import type { ImageShape } from "../ir/ops/guest-graphics.js";
import type { Topology } from "../jobs/descriptions.js";
import type { StoredAssumption } from "./assumptions.js";
import type { Extent } from "./extents.js";
import type { SubgroupOperation } from "./features.js";
import type { NeededLimits } from "./limits.js";
import type { HostOptions } from "./options.js";
import { describeOrigin, type Origin } from "./origins.js";
import type { MissingFormats } from "./texel-format.js";

export const REFLECTION_VERSION = 1;

export interface BindingSlot {
  name: string;
  set: number;
  binding: number;
}

/** A range of guest memory that the host binds. */
export interface MemorySource {
  kind: "memory";
  /** Origins of the address's low and high word. */
  address: [low: number, high: number];
  /** Origin of the size in bytes. Without it, the range runs to the end of the guest's allocation. */
  size?: number;
  /** Where the guest's drivers keep the size of such a buffer. The code does not prove that this word is one. */
  sizeHint?: number;
  /** The binding starts at the address rounded down to a multiple of this. The shader adds the remainder itself. */
  roundDownTo: number;
  /** Origins of the descriptor's words, where there is one. */
  descriptor?: number[];
}

export type BufferSource =
  | MemorySource
  /** A constant bank. An `optional` one is reached only by an index: bind zeros where the guest has none. */
  | { kind: "bank"; bank: number; optional?: boolean }
  /** The parameters that did not fit into push constants, as origins. */
  | { kind: "parameters"; words: number[] }
  /** The hash table in which the shader finds the descriptors that the host has made resident. */
  | { kind: "resident-index"; of: "images" | "samplers"; wordCount: number }
  /** All the guest memory that raw pointers reach, under `pointers: "arena"`. */
  | { kind: "arena" }
  /** The shared memory that the host has no room for: this much for each workgroup of a dispatch, holding anything. */
  | { kind: "shared"; bytesPerGroup: number };

export interface BufferResource extends BindingSlot {
  readonly: boolean;
  /** The bytes that the shader declares, for uniform buffers. */
  block_size?: number;
  /** Whether the shader is right when this buffer overlaps another and one of them is written. */
  aliased: boolean;
  source: BufferSource;
}

/** One attribute, at the start of a vertex buffer of its own. It takes no descriptor. */
export interface VertexBuffer extends BufferResource {
  location: number;
  format: string;
  stride: number;
  perInstance: boolean;
}

/** An array of descriptors of `wordCount` words that lie `stride` bytes apart, from `offset` past an address. */
export interface TableSource {
  kind: "table";
  address: [low: number, high: number];
  offset: number;
  stride: number;
  wordCount: number;
  /** The code changes a word of each to `word & keep | set`. */
  patches?: { word: number; keep: number; set: number }[];
}

/** Where the descriptors of an image or sampler binding come from. */
export type DescriptorSource =
  /** One descriptor: origins of its words. A handle is one word. */
  | { kind: "words"; words: number[] }
  | TableSource
  /** An array of handles that lie `stride` bytes apart in a constant bank. */
  | { kind: "bank-table"; bank: number; offset: number; stride: number }
  /** An array of the null descriptor, then those that the host has made resident. */
  | { kind: "resident"; wordCount: number }
  /** An array that mirrors the guest's pool of texture or sampler headers, indexed as handles index that. */
  | { kind: "pool" };

export type { ImageShape };

export type TexelType = "float" | "uint" | "sint";

export interface SamplerResource extends BindingSlot {
  /** The length, where the binding is an array. */
  array?: [number];
  /** Whether it is used to compare depths. */
  comparison: boolean;
  /** It is used with images of integers, so its border is of integers too. */
  integer?: boolean;
  source: DescriptorSource;
}

export interface ImageResource extends BindingSlot {
  /** As GLSL spells it: `texture2DArray`, `uimage3D`. */
  type: string;
  shape: ImageShape;
  texelType: TexelType;
  /** Whether it is sampled with a depth comparison. */
  depth: boolean;
  array?: [number];
  /** For storage images. */
  readonly?: boolean;
  writeonly?: boolean;
  /** The format of the view, where the shader needs a particular one, as a VkFormat's name without its prefix. */
  format?: string;
  /** The shader sees the texels' bits: bind a view of `format`, whatever the image's own is. */
  reinterpreted?: boolean;
  /** The format that the guest's image has, where the shader is built for just that one. */
  guestFormat?: string;
  /** The shader converts and swizzles the texels, so the image itself may be made in `format`. */
  converted?: boolean;
  /** The shader swizzles the texels, for a host whose views cannot. */
  swizzled?: boolean;
  /** The level that a storage image's view shows, counted from the descriptor's first. By default 0. */
  level?: number;
  /** With `resolutionScaling`, its bit in the draw's `scaledImages`. An image without one must have the guest's size. */
  scaledBit?: number;
  source: DescriptorSource;
}

/** A word of push constants that the host fills. */
export interface PushConstant {
  name: string;
  offset: number;
  origin: number;
}

/** The `field`s of the words that decide what code runs: that code, what leads to it, and where the file lies. */
export const CodeField = {
  code: "code",
  target: "jump target",
  address: "code address",
  tail: "rest of a jump table",
} as const;

/** The output is right only while `origin & mask` equals `value`. */
export interface Specialization {
  /** What the bits are: "format", "alignment". */
  field: string;
  origin: number;
  mask: number;
  value: number;
}

/** The output is right only while, in each slot, `word & mask` is `among` the `values`, or is not. */
export interface SlotSpecialization {
  field: string;
  word: number;
  mask: number;
  values: number[];
  among: boolean;
}

/** What the output takes for all the slots of an array: those that hold images of a `shape`, or else samplers. */
export interface SpecializedTable {
  source: DescriptorSource;
  count: number;
  shape?: ImageShape;
  /** It is also right only while no image lies in the next `count` slots. */
  open?: boolean;
  fields: SlotSpecialization[];
}

export interface InterfaceVariable {
  name: string;
  /** As GLSL spells it. */
  type: string;
  location: number;
  component?: number;
}

export type WaveMode = "lane" | "subgroup" | "emulated";

/** All that the output asks of its host. WGSL has WebGPU's `features`, and none of the fields that are Vulkan's. */
export interface Needs {
  /** Vulkan features to enable, by their names in the feature structures. */
  features: string[];
  /** Device extensions to enable in Vulkan 1.3. */
  deviceExtensions?: string[];
  /** Properties of the device that must be true, such as its float controls. */
  properties?: string[];
  /** What the device's subgroups must support, and in which stages. */
  subgroupOperations?: SubgroupOperation[];
  subgroupStages?: Stage[];
  /** The device's `max…` must be no less, and its `min…` no more. */
  limits?: NeededLimits;
  /** Features of the profile that the output counts on, and that no query tells. */
  behaviors?: string[];
  /** SPIR-V capabilities. */
  capabilities?: string[];
  /** SPIR-V extensions. */
  extensions?: string[];
  /** The pipeline must be created with this subgroup size. */
  subgroupSize?: number;
  /** The pipeline must be created with full subgroups. */
  fullSubgroups?: boolean;
  /** Raw pointers reach guest memory, so all that they may touch must be resident and translated in this way. */
  pointers?: { access: HostOptions["pointers"]; translation: HostOptions["translation"]; written: boolean };
  /** Each workgroup must end before the next begins: dispatch them one by one, under `groupOffset`. */
  groupsInTurn?: boolean;
  /** No workgroup id may reach this. For a larger dispatch, compile with a larger `maxGroups`. */
  maxGroups?: number;
  /** Pointers into the shader's own file escape, so it must lie in guest memory at `codeAddress`. */
  codeInMemory?: boolean;
}

/** The part of the reflection that says what to bind. */
export interface ResourceLayout extends MissingFormats {
  ssbos: BufferResource[];
  ubos: BufferResource[];
  /** With the host's `vertexInputs`. */
  vertexBuffers?: VertexBuffer[];
  /** Sampled images. */
  separate_images: ImageResource[];
  separate_samplers: SamplerResource[];
  /** Storage images. */
  images: ImageResource[];
  push_constants: PushConstant[];
  origins: Origin[];
  specialized: Specialization[];
  specializedTables?: SpecializedTable[];
  /** The output is right only while the two of each pair do not overlap. */
  apart?: [Extent, Extent][];
}

export interface EntryPointReflection {
  name: string;
  mode: "comp" | "vert" | "tesc" | "tese" | "geom" | "frag";
  workgroup_size?: Size3;
}

/** So many for each of a draw's vertices and for each of its primitives, in all its instances, and so many more. */
export interface Count {
  vertices: number;
  primitives: number;
  constant: number;
}

/** A storage buffer of a draw's own. */
export interface DrawBuffer extends BindingSlot {
  kind: "work" | "indices" | "vertices" | "feedback" | "counters";
  /** Which buffer of vertices, or of transform feedback. */
  index?: number;
  readonly: boolean;
}

/** The compute stages run in turn, and then the others draw a plain list with no attributes. */
export interface ComputedDraw {
  reason: string;
  /** An instance's first primitive takes `first` vertices, and each further one `step`. */
  primitives: { first: number; step: number };
  workBytes: Count;
  /** Of the list. */
  vertices: Count;
  /** Draw it once for each of these, with only that one set. */
  repeats?: ("layer" | "viewport")[];
}

/** How to draw, which is not always as the guest does. */
export interface DrawReflection {
  topology?: Topology;
  /** The picture depends on it, so the pipeline must be created with it. */
  provokingLast?: boolean;
  /** The shader turns alpha into coverage, so the host must not. */
  coversByAlpha?: boolean;
  /** The shader writes the bits of these targets. Draw to a view of `format`, without blending. */
  targets?: { location: number; format: string; guestFormat: string }[];
  computed?: ComputedDraw;
}

export interface Reflection extends ResourceLayout {
  version: typeof REFLECTION_VERSION;
  isa: Isa | "spirv";
  stage: Stage;
  entryPoints: EntryPointReflection[];
  inputs: InterfaceVariable[];
  outputs: InterfaceVariable[];
  /** The bindings of SPIR-V input, which keeps its own. The lists above are a guest's, and are then empty. */
  declared?: DeclaredBinding[];
  /** For a stage that is compiled alone, where it changes the draw. */
  draw?: DrawReflection;
  /** For one that stands in for a stage before the rasteriser. The host binds these by itself. */
  drawBuffers?: DrawBuffer[];
  /** Launch at least this many, where it is a compute stage. */
  invocations?: Count;
  needs: Needs;
  waveMode: WaveMode;
  /** Why a cheaper mode would not do. */
  waveModeReason?: string;
  assumptions: StoredAssumption[];
}

/** One of a pipeline's host stages. `resolveBindings` takes it, with the state of the first of its `shaders`. */
export interface StageReflection extends Reflection {
  /** Its file's, without the extension. */
  name: string;
  /** The places in the pipeline of the guest's shaders that it comes from. */
  shaders: number[];
}

/** Fit for `VkDescriptorSetLayoutBinding`. No two stages share a binding. */
export interface LayoutBinding {
  set: number;
  binding: number;
  type: DescriptorType;
  count: number;
  stage: Stage;
}

export interface PipelineReflection {
  version: typeof REFLECTION_VERSION;
  isa: Reflection["isa"];
  /** In the order in which they run. */
  stages: StageReflection[];
  layout: { bindings: LayoutBinding[]; pushConstants: { offset: number; size: number; stage: Stage }[] };
  draw: DrawReflection;
  /** Of all the stages. Each keeps its own `subgroupSize` and `pointers`. */
  needs: Needs;
}

/** Where the guest keeps a resource, as text: `c[3]`, `[s2 + 0x10]`. */
export function placeOfSource(source: BufferSource | DescriptorSource, origins: readonly Origin[]): string | undefined {
  if (source.kind === "bank") return `c[${source.bank}]`;
  if (source.kind === "words") return describeOrigin(origins, source.words[0]!);
  return "address" in source ? describeOrigin(origins, source.address[0]) : undefined;
}
