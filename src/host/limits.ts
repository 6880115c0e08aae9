/** The limits of a device that a shader can exceed, by their names in `VkPhysicalDeviceLimits`. */

/** What the desktop GPUs of NVIDIA, AMD and Intel all reach. docs/host.md says where the figures come from. */
export const DESKTOP_LIMITS = {
  maxBoundDescriptorSets: 8,
  maxPushConstantsSize: 128,
  maxPerStageDescriptorSamplers: 65536,
  maxPerStageDescriptorUniformBuffers: 15,
  maxPerStageDescriptorStorageBuffers: 65536,
  maxPerStageDescriptorSampledImages: 65536,
  maxPerStageDescriptorStorageImages: 65536,
  maxPerStageResources: 65536,
  maxComputeWorkGroupInvocations: 1024,
  maxComputeWorkGroupSizeX: 1024,
  maxComputeWorkGroupSizeY: 1024,
  maxComputeWorkGroupSizeZ: 64,
  maxVertexInputAttributes: 28,
  maxVertexOutputComponents: 128,
  maxTessellationPatchSize: 32,
  maxTessellationControlPerVertexInputComponents: 128,
  maxTessellationControlPerVertexOutputComponents: 128,
  maxTessellationControlPerPatchOutputComponents: 120,
  maxTessellationControlTotalOutputComponents: 2048,
  maxTessellationEvaluationInputComponents: 128,
  maxTessellationEvaluationOutputComponents: 128,
  maxGeometryShaderInvocations: 32,
  maxGeometryInputComponents: 64,
  maxGeometryOutputComponents: 128,
  maxGeometryOutputVertices: 256,
  maxGeometryTotalOutputComponents: 1024,
  maxFragmentInputComponents: 116,
  maxFragmentOutputAttachments: 8,
  maxClipDistances: 8,
  maxCullDistances: 8,
  maxCombinedClipAndCullDistances: 8,
  minTexelOffset: -8,
  maxTexelOffset: 7,
  minTexelGatherOffset: -32,
  maxTexelGatherOffset: 31,
};

export type HostLimits = typeof DESKTOP_LIMITS;

/** The limits that shape the code, and so have fields of their own in a profile. */
export const PROFILE_FIELDS = {
  maxComputeSharedMemorySize: "sharedBytes",
  maxUniformBufferRange: "uniformBufferBytes",
  minStorageBufferOffsetAlignment: "storageBufferAlignment",
  minUniformBufferOffsetAlignment: "uniformBufferAlignment",
} as const;

export type Limit = keyof HostLimits | keyof typeof PROFILE_FIELDS;

export type NeededLimits = Partial<Record<Limit, number>>;

/** A `min` is the better the smaller it is. */
export function meetsLimit(limit: Limit, offered: number, needed: number): boolean {
  return limit.startsWith("min") ? offered <= needed : offered >= needed;
}
