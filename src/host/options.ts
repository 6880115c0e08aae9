/** How a host describes itself and says where it wants things. See docs/host.md. */

import { STAGES, type Stage } from "../guests/state.js";
import { DENORMAL_MODES, ROUNDING_MODES } from "../ir/float-modes.js";
import { formatInfo } from "../jobs/image-layout.js";
import { badUsage } from "../support/errors.js";
import {
  INDISPENSABLE_FEATURES,
  type IndispensableFeature,
  SUBGROUP_OPERATIONS,
  type SubgroupOperation,
} from "./features.js";
import { type FloatControlFeature, floatControlFeatures, type Independence } from "./float-controls.js";
import { DESKTOP_LIMITS, type HostLimits } from "./limits.js";
import type { MissingFormats } from "./texel-format.js";

/** The optional abilities that an output may use, by their Vulkan names. */
export interface HostFeatures extends Record<IndispensableFeature | FloatControlFeature, boolean> {
  /** Reads past a binding give zero and writes past it are dropped, so the guest's range checks cost nothing. */
  robustBufferAccess2: boolean;
  /** The same for texels outside an image. */
  robustImageAccess2: boolean;
  /** An empty buffer can be bound as such. Without it, the shader makes its own range checks. */
  nullDescriptor: boolean;
  storageBuffer8BitAccess: boolean;
  storageBuffer16BitAccess: boolean;
  shaderInt8: boolean;
  shaderInt16: boolean;
  shaderInt64: boolean;
  shaderFloat16: boolean;
  shaderFloat64: boolean;
  shaderBufferInt64Atomics: boolean;
  shaderSharedInt64Atomics: boolean;
  /** Storage images need no format in the shader. Without it, the output is specialised on their formats. */
  shaderStorageImageWithoutFormat: boolean;
  /** Arrays of descriptors can be indexed by any value. */
  descriptorIndexing: boolean;
  shaderResourceMinLod: boolean;
  fragmentShaderBarycentric: boolean;
  shaderMaximalReconvergence: boolean;
  shaderIntegerDotProduct?: boolean;
  /** Without these three, the stages before the rasteriser of a pipeline that needs one run as compute. */
  transformFeedback: boolean;
  geometryStreams: boolean;
  provokingVertexLast: boolean;
  /** Without it, a job whose depth runs from -1 gets `depthRange`. */
  depthClipControl: boolean;
  /** The host can turn alpha into coverage by itself. */
  alphaToCoverage: boolean;
  /** Several variables of different types may share one binding. True of Vulkan, false of WebGPU. */
  aliasedBindings: boolean;
  /** With `vulkanMemoryModelDeviceScope`. Only a shader that orders its accesses uses it. */
  vulkanMemoryModel: boolean;
  /** Unless it is told otherwise, arithmetic takes an f32 denormal for zero and gives none. */
  flushesDenormals: boolean;
  /** Unless it is told otherwise, f32 arithmetic rounds to nearest even. */
  roundsToNearest: boolean;
  /** `Fma` rounds once. */
  fusedFma: boolean;
  /** `shaderSignedZeroInfNanPreserveFloat16`, `32` and `64`: the driver can be told to honour those values. */
  shaderSignedZeroInfNanPreserve: boolean;
  /** Converting an f32 to a 32-bit integer saturates, and gives 0 for NaN. SPIR-V leaves both undefined. */
  saturatingConversions: boolean;
  /**
   * A subgroup runs in lock step, so a memory barrier does for its control barrier. lavapipe needs this: it counts a
   * subgroup's control barrier as one of the workgroup's.
   */
  lockStepSubgroups?: boolean;
  /** A compute shader can ask for its size of subgroup. Vulkan 1.3 has this, and in WebGPU it is `subgroup-size-control`. */
  subgroupSizeControl?: boolean;
  /** Shared memory can be seen as several types at once. */
  workgroupMemoryExplicitLayout?: boolean;
  workgroupMemoryExplicitLayout8BitAccess?: boolean;
  workgroupMemoryExplicitLayout16BitAccess?: boolean;
}

export interface HostProfile extends MissingFormats {
  /** By default 1.3. A host with 1.2 takes 1.1. */
  vulkanVersion?: "1.1" | "1.3";
  /** Invocations in a subgroup, or undefined where the host has no subgroups or cannot promise a size. */
  subgroupSize: number | undefined;
  /** `subgroupSupportedOperations` and `subgroupSupportedStages`. */
  subgroupOperations: readonly SubgroupOperation[];
  subgroupStages: readonly Stage[];
  features: HostFeatures;
  /** Which widths of float can have a mode of their own. */
  denormBehaviorIndependence: Independence;
  roundingModeIndependence: Independence;
  /** `minStorageBufferOffsetAlignment`. */
  storageBufferAlignment: number;
  /** `minUniformBufferOffsetAlignment`. */
  uniformBufferAlignment: number;
  /** `maxUniformBufferRange`. */
  uniformBufferBytes: number;
  /** As in WebGPU, views have no swizzle, and samplers no border, bias or mirroring once. The shader does those. */
  basicSampling?: boolean;
  /** The formats that it can draw to. */
  targetFormats: readonly string[];
  /** `maxComputeSharedMemorySize`. */
  sharedBytes: number;
  /** The limits that an output is only checked against. */
  limits: Partial<HostLimits>;
}

/** From a guest address to a device address, or to an offset in the arena. */
export type AddressTranslation =
  | { kind: "none" }
  /** The host passes a 64-bit number to add. */
  | { kind: "offset" }
  /** The host passes the root of a table of 8-byte entries. `levels` gives each level's index bits, root first. */
  | { kind: "page-table"; pageBits: number; levels: readonly number[] };

/** The first binding of a class of resources. Classes that name the same slot follow one another. */
export interface BindingBase {
  set: number;
  binding: number;
}

export interface HostOptions {
  profile: HostProfile;
  bindings: { buffers: BindingBase; images: BindingBase; samplers: BindingBase };
  /** The push constants that the shader may take. What does not fit goes into a uniform buffer. */
  pushConstants: { offset: number; size: number };
  /** Raw pointers are buffer device addresses, or offsets into one bound buffer. */
  pointers: "device-address" | "arena";
  translation: AddressTranslation;
  /** `specialize` builds for the buffers' present alignment and overlap; `any` builds slower code for every case. */
  bufferPlacement: "specialize" | "any";
  /** Elements in an array of descriptors whose length the code does not show. */
  bindlessCount: number;
  /** Compute invocations beyond the `threads` given to `resolveBindings` run nothing. */
  threadLimit: boolean;
  /** Workgroup ids count from the `firstGroup` given to `resolveBindings`, so that a dispatch can be run in parts. */
  groupOffset?: boolean;
  /** No workgroup id reaches it. That shows an offset which grows with one not to wrap round. */
  maxGroups: number;
  /** Flushes f32 denormals in the shader wherever the guest does, whatever the host would do by itself. */
  exactDenormals: boolean;
  /** AMD's multiply-adds that round twice round once, which is faster and changes last bits. */
  fuseMultiplyAdd?: boolean;
  /** The draw says which images are larger than the guest's, and the shader counts in the guest's pixels. */
  resolutionScaling?: boolean;
  /** A vertex shader's fetches become vertex inputs where they can. */
  vertexInputs?: boolean;
  /** Negates clip-space Y. */
  flipY: boolean;
  /** The guest's clip-space depth. `minus-one-to-one` is mapped onto Vulkan's range in the shader. */
  depthRange: "zero-to-one" | "minus-one-to-one";
}

export const HOST_NAMES = ["desktop", "moltenvk", "android", "webgpu"] as const;
export type HostName = (typeof HOST_NAMES)[number];

/** `HostOptions` as a caller writes them: anything left out takes its default. */
export interface HostSettings extends Partial<Omit<HostOptions, "profile" | "bindings">> {
  /** The host whose facts the other fields override. By default `desktop`, and `webgpu` for WGSL. */
  base?: HostName;
  profile?: Partial<Omit<HostProfile, "features">> & { features?: Partial<HostFeatures> };
  bindings?: Partial<HostOptions["bindings"]>;
}

/** Covers all 48 bits with 4 KiB pages, in tables of 32 KiB. */
export const SPARSE_PAGE_TABLE = { kind: "page-table", pageBits: 12, levels: [12, 12, 12] } as const;

const FIRST_BINDING: BindingBase = { set: 0, binding: 0 };

const INDISPENSABLE = Object.fromEntries(INDISPENSABLE_FEATURES.map((name) => [name, true])) as Record<
  IndispensableFeature,
  boolean
>;

function formats(layouts: string[], numbers: string[]): string[] {
  return layouts.flatMap((layout) => numbers.map((number) => `${layout}_${number}`));
}

/** Those that Vulkan asks of every device. */
export const REQUIRED_TARGETS = [
  ...formats(["R8", "R8G8", "R8G8B8A8"], ["UNORM", "UINT", "SINT"]),
  ...formats(["R16", "R16G16", "R16G16B16A16", "R32", "R32G32", "R32G32B32A32"], ["UINT", "SINT", "SFLOAT"]),
  ...formats(["A8B8G8R8"], ["UNORM_PACK32", "UINT_PACK32", "SINT_PACK32", "SRGB_PACK32"]),
  ...formats(["A2B10G10R10"], ["UNORM_PACK32", "UINT_PACK32"]),
  ...["R8G8B8A8_SRGB", "B8G8R8A8_UNORM", "B8G8R8A8_SRGB", "R5G6B5_UNORM_PACK16", "A1R5G5B5_UNORM_PACK16"],
];

export const DESKTOP_TARGETS = [
  ...REQUIRED_TARGETS,
  ...formats(["R8", "R8G8", "R8G8B8A8"], ["SNORM"]),
  ...formats(["R16", "R16G16", "R16G16B16A16"], ["UNORM", "SNORM"]),
  ...["A2R10G10B10_UNORM_PACK32", "B10G11R11_UFLOAT_PACK32"],
];

/** A desktop GPU with Vulkan 1.3 and 32 lanes, within the limits that all of them have. */
export const VULKAN_HOST: HostOptions = {
  profile: {
    subgroupSize: 32,
    subgroupOperations: SUBGROUP_OPERATIONS,
    subgroupStages: STAGES,
    features: {
      ...INDISPENSABLE,
      robustBufferAccess2: true,
      robustImageAccess2: true,
      nullDescriptor: true,
      storageBuffer8BitAccess: true,
      storageBuffer16BitAccess: true,
      shaderInt8: true,
      shaderInt16: true,
      shaderInt64: true,
      shaderFloat16: true,
      shaderFloat64: true,
      shaderBufferInt64Atomics: true,
      shaderSharedInt64Atomics: true,
      shaderStorageImageWithoutFormat: true,
      descriptorIndexing: true,
      shaderResourceMinLod: true,
      fragmentShaderBarycentric: false,
      shaderMaximalReconvergence: false,
      shaderIntegerDotProduct: false,
      transformFeedback: true,
      geometryStreams: true,
      provokingVertexLast: true,
      depthClipControl: true,
      alphaToCoverage: true,
      aliasedBindings: true,
      vulkanMemoryModel: true,
      flushesDenormals: true,
      roundsToNearest: true,
      ...floatControlFeatures(() => false),
      fusedFma: true,
      shaderSignedZeroInfNanPreserve: true,
      saturatingConversions: false,
      lockStepSubgroups: false,
      subgroupSizeControl: true,
      workgroupMemoryExplicitLayout: false,
      workgroupMemoryExplicitLayout8BitAccess: false,
      workgroupMemoryExplicitLayout16BitAccess: false,
    },
    denormBehaviorIndependence: "32-bit-only",
    roundingModeIndependence: "32-bit-only",
    storageBufferAlignment: 64,
    uniformBufferAlignment: 256,
    uniformBufferBytes: 65536,
    sharedBytes: 32768,
    targetFormats: DESKTOP_TARGETS,
    limits: DESKTOP_LIMITS,
  },
  bindings: { buffers: FIRST_BINDING, images: FIRST_BINDING, samplers: FIRST_BINDING },
  pushConstants: { offset: 0, size: 128 },
  pointers: "device-address",
  translation: { kind: "none" },
  bufferPlacement: "specialize",
  bindlessCount: 1024,
  threadLimit: false,
  maxGroups: 2 ** 20,
  exactDenormals: false,
  flipY: false,
  depthRange: "zero-to-one",
};

/** WebGPU with no optional feature. */
export const WEBGPU_HOST: HostOptions = {
  ...VULKAN_HOST,
  profile: {
    ...VULKAN_HOST.profile,
    subgroupSize: undefined,
    subgroupStages: ["compute", "fragment"],
    features: {
      // WGSL's passes know which of these the language has.
      ...INDISPENSABLE,
      // Linking stands in for these.
      geometryShader: false,
      multiViewport: false,
      shaderCullDistance: false,
      shaderOutputLayer: false,
      shaderOutputViewportIndex: false,
      robustBufferAccess2: false,
      robustImageAccess2: false,
      nullDescriptor: false,
      storageBuffer8BitAccess: false,
      storageBuffer16BitAccess: false,
      shaderInt8: false,
      shaderInt16: false,
      shaderInt64: false,
      shaderFloat16: false,
      shaderFloat64: false,
      shaderBufferInt64Atomics: false,
      shaderSharedInt64Atomics: false,
      shaderStorageImageWithoutFormat: false,
      descriptorIndexing: false,
      shaderResourceMinLod: false,
      fragmentShaderBarycentric: false,
      shaderMaximalReconvergence: false,
      shaderIntegerDotProduct: false,
      transformFeedback: false,
      geometryStreams: false,
      provokingVertexLast: false,
      depthClipControl: false,
      alphaToCoverage: true,
      aliasedBindings: false,
      vulkanMemoryModel: false,
      flushesDenormals: true,
      roundsToNearest: true,
      ...floatControlFeatures(() => false),
      fusedFma: false,
      shaderSignedZeroInfNanPreserve: false,
      saturatingConversions: false,
      lockStepSubgroups: false,
    },
    denormBehaviorIndependence: "none",
    roundingModeIndependence: "none",
    storageBufferAlignment: 256,
    uniformBufferAlignment: 256,
    uniformBufferBytes: 65536,
    sharedBytes: 16384,
    limits: { maxComputeWorkGroupInvocations: 256 },
    basicSampling: true,
    missingFormats: [
      ...formats(["R16", "R16G16", "R16G16B16A16"], ["UNORM", "SNORM"]),
      ...formats(["R32G32B32"], ["UINT", "SINT", "SFLOAT"]),
      "B5G6R5_UNORM_PACK16",
    ],
    missingStorageFormats: [
      ...formats(["R16G16"], ["UINT", "SINT", "SFLOAT"]),
      ...formats(["A2B10G10R10"], ["UNORM_PACK32", "UINT_PACK32"]),
      "B10G11R11_UFLOAT_PACK32",
    ],
  },
  pushConstants: { offset: 0, size: 0 },
  pointers: "arena",
  translation: SPARSE_PAGE_TABLE,
};

/** Fills in what `settings` leaves out, and checks the result. */
export function hostOptions(settings: HostSettings = {}, defaults: HostOptions = VULKAN_HOST): HostOptions {
  const features = { ...defaults.profile.features, ...settings.profile?.features };
  // A type in memory is of no use without the type itself, nor the host's range check without an empty range.
  features.storageBuffer8BitAccess &&= features.shaderInt8;
  features.storageBuffer16BitAccess &&= features.shaderInt16;
  features.shaderBufferInt64Atomics &&= features.shaderInt64;
  features.shaderSharedInt64Atomics &&= features.shaderInt64;
  for (const mode of [...DENORMAL_MODES, ...ROUNDING_MODES])
    features[`shader${mode}Float64`] &&= features.shaderFloat64;
  features.robustBufferAccess2 &&= features.nullDescriptor;
  const limits = { ...defaults.profile.limits, ...settings.profile?.limits };
  const options: HostOptions = {
    ...defaults,
    ...settings,
    profile: { ...defaults.profile, ...settings.profile, features, limits },
    bindings: { ...defaults.bindings, ...settings.bindings },
  };
  check(options);
  return options;
}

/** Waves are built from all of these, so subgroups that lack one are as good as none. */
const WAVE_OPERATIONS: readonly SubgroupOperation[] = ["basic", "vote", "arithmetic", "ballot", "shuffle"];

export function usableSubgroupSize(profile: HostProfile, stage: Stage): number | undefined {
  const needed = stage === "fragment" ? [...WAVE_OPERATIONS, "quad" as const] : WAVE_OPERATIONS;
  const isUsable =
    profile.subgroupStages.includes(stage) && needed.every((each) => profile.subgroupOperations.includes(each));
  return isUsable ? profile.subgroupSize : undefined;
}

function check({ profile, pushConstants, translation }: HostOptions): void {
  for (const name of ["subgroupSize", "storageBufferAlignment", "uniformBufferAlignment"] as const) {
    const value = profile[name] ?? 1;
    if (value < 1 || (value & (value - 1)) !== 0) throw badUsage(`the host's ${name} is ${value}, not a power of two`);
  }
  // This refuses a name that is no format.
  for (const name of [...(profile.missingFormats ?? []), ...(profile.missingStorageFormats ?? [])]) formatInfo(name);
  if (pushConstants.offset % 4 !== 0 || pushConstants.size % 4 !== 0) {
    throw badUsage("the offset and size of the push constants must be multiples of 4");
  }
  if (translation.kind !== "page-table") return;
  const { pageBits, levels } = translation;
  const addressBits = levels.reduce((sum, bits) => sum + bits, pageBits);
  if (levels.length === 0 || pageBits < 8 || addressBits > 48 || [pageBits, ...levels].some((n) => n < 1 || n > 28)) {
    throw badUsage("the page table's shape is impossible", {
      advice: "Give pages of 8 to 28 bits and levels of 1 to 28 bits, at most 48 bits in all.",
    });
  }
}
