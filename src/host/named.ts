/** The hosts that `--profile` names. docs/hosts.md says where the facts of each come from. */
import { DESKTOP_LIMITS } from "./limits.js";
import {
  type HostFeatures,
  type HostName,
  type HostOptions,
  type HostProfile,
  REQUIRED_TARGETS,
  VULKAN_HOST,
  WEBGPU_HOST,
} from "./options.js";

const DESKTOP = VULKAN_HOST.profile;

function only(names: readonly (keyof HostFeatures)[]): HostFeatures {
  const features = Object.keys(DESKTOP.features).map((name) => [name, names.includes(name as keyof HostFeatures)]);
  return Object.fromEntries(features);
}

/** MoltenVK 1.4.1 on an Apple M1. */
const MOLTENVK: HostProfile = {
  ...DESKTOP,
  subgroupStages: ["compute", "tess-control", "fragment"],
  features: only([
    "aliasedBindings",
    "alphaToCoverage",
    "bufferDeviceAddress",
    "depthClipControl",
    "descriptorIndexing",
    "dualSrcBlend",
    "flushesDenormals",
    "fragmentShaderBarycentric",
    "fragmentStoresAndAtomics",
    "fusedFma",
    "imageCubeArray",
    "multiViewport",
    "postDepthCoverage",
    "robustImageAccess2",
    "roundsToNearest",
    "sampleRateShading",
    "shaderClipDistance",
    "shaderDemoteToHelperInvocation",
    "shaderDrawParameters",
    "shaderFloat16",
    "shaderImageGatherExtended",
    "shaderInt16",
    "shaderInt64",
    "shaderInt8",
    "shaderOutputLayer",
    "shaderOutputViewportIndex",
    "shaderResourceMinLod",
    "shaderSignedZeroInfNanPreserve",
    "shaderStencilExport",
    "shaderStorageImageWithoutFormat",
    "shaderTessellationAndGeometryPointSize",
    "storageBuffer16BitAccess",
    "storageBuffer8BitAccess",
    "tessellationShader",
    "vertexPipelineStoresAndAtomics",
    "vulkanMemoryModel",
  ]),
  denormBehaviorIndependence: "none",
  roundingModeIndependence: "none",
  storageBufferAlignment: 16,
  uniformBufferAlignment: 16,
  limits: {
    ...DESKTOP_LIMITS,
    maxPushConstantsSize: 4096,
    maxPerStageDescriptorSamplers: 16,
    maxPerStageDescriptorUniformBuffers: 31,
    maxPerStageDescriptorStorageBuffers: 31,
    maxPerStageDescriptorSampledImages: 256,
    maxPerStageDescriptorStorageImages: 256,
    maxPerStageResources: 287,
    maxComputeWorkGroupSizeZ: 1024,
    maxVertexInputAttributes: 31,
    maxVertexOutputComponents: 124,
    maxTessellationControlPerVertexInputComponents: 124,
    maxTessellationControlPerVertexOutputComponents: 124,
    maxTessellationControlTotalOutputComponents: 4088,
    maxTessellationEvaluationInputComponents: 124,
    maxTessellationEvaluationOutputComponents: 124,
    maxFragmentInputComponents: 124,
    minTexelGatherOffset: -8,
    maxTexelGatherOffset: 7,
  },
};

/** The Android Baseline 2022 profile. It promises nothing of subgroups, or of how floats behave. */
const ANDROID: HostProfile = {
  ...DESKTOP,
  vulkanVersion: "1.1",
  subgroupSize: undefined,
  subgroupOperations: [],
  subgroupStages: [],
  features: only([
    "aliasedBindings",
    "alphaToCoverage",
    "fragmentStoresAndAtomics",
    "imageCubeArray",
    "sampleRateShading",
    "shaderDrawParameters",
    "shaderInt16",
  ]),
  denormBehaviorIndependence: "none",
  roundingModeIndependence: "none",
  storageBufferAlignment: 256,
  uniformBufferBytes: 16384,
  sharedBytes: 16384,
  targetFormats: REQUIRED_TARGETS,
  limits: {
    ...DESKTOP_LIMITS,
    maxBoundDescriptorSets: 4,
    maxPerStageDescriptorSamplers: 16,
    maxPerStageDescriptorUniformBuffers: 12,
    maxPerStageDescriptorStorageBuffers: 4,
    maxPerStageDescriptorSampledImages: 16,
    maxPerStageDescriptorStorageImages: 4,
    maxPerStageResources: 44,
    maxComputeWorkGroupInvocations: 128,
    maxComputeWorkGroupSizeX: 128,
    maxComputeWorkGroupSizeY: 128,
    maxVertexInputAttributes: 16,
    maxVertexOutputComponents: 64,
    maxFragmentInputComponents: 64,
    maxFragmentOutputAttachments: 4,
    minTexelGatherOffset: -8,
    maxTexelGatherOffset: 7,
  },
};

export const NAMED_HOSTS: Readonly<Record<HostName, HostOptions>> = {
  desktop: VULKAN_HOST,
  moltenvk: { ...VULKAN_HOST, profile: MOLTENVK },
  android: { ...VULKAN_HOST, profile: ANDROID, pointers: "arena" },
  webgpu: WEBGPU_HOST,
};

/** No query tells these, and a device that stands in for a host keeps its own. */
const BEHAVIORS = ["flushesDenormals", "roundsToNearest", "fusedFma", "saturatingConversions", "lockStepSubgroups"];

/** A device with no more than a named host has. Its limits stay its own. */
export function restrictedTo(name: HostName, device: HostProfile): HostProfile {
  const named = NAMED_HOSTS[name].profile;
  const features = Object.entries(device.features).map(([feature, has]) => [
    feature,
    has && (BEHAVIORS.includes(feature) || named.features[feature as keyof HostFeatures]),
  ]);
  const both = <Item>(mine: readonly Item[], theirs: readonly Item[]): Item[] =>
    mine.filter((each) => theirs.includes(each));
  return {
    ...device,
    vulkanVersion: named.vulkanVersion,
    subgroupSize: named.subgroupSize && device.subgroupSize,
    subgroupOperations: both(device.subgroupOperations, named.subgroupOperations),
    subgroupStages: both(device.subgroupStages, named.subgroupStages),
    features: Object.fromEntries(features),
    storageBufferAlignment: Math.max(device.storageBufferAlignment, named.storageBufferAlignment),
    uniformBufferAlignment: Math.max(device.uniformBufferAlignment, named.uniformBufferAlignment),
    uniformBufferBytes: Math.min(device.uniformBufferBytes, named.uniformBufferBytes),
    sharedBytes: Math.min(device.sharedBytes, named.sharedBytes),
    basicSampling: named.basicSampling,
    targetFormats: both(device.targetFormats, named.targetFormats),
    missingFormats: [...(device.missingFormats ?? []), ...(named.missingFormats ?? [])],
    missingStorageFormats: [...(device.missingStorageFormats ?? []), ...(named.missingStorageFormats ?? [])],
  };
}
