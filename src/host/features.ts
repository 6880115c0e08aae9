/** How the features of a profile answer to Vulkan's. */

/** No other code can stand in for these, so a shader that needs one is refused where the host lacks it. */
export const INDISPENSABLE_FEATURES = [
  "bufferDeviceAddress",
  "dualSrcBlend",
  "fragmentStoresAndAtomics",
  "geometryShader",
  "imageCubeArray",
  "multiViewport",
  "postDepthCoverage",
  "rayQuery",
  "sampleRateShading",
  "shaderClipDistance",
  "shaderCullDistance",
  "shaderDemoteToHelperInvocation",
  "shaderDrawParameters",
  "shaderImageGatherExtended",
  "shaderImageInt64Atomics",
  "shaderOutputLayer",
  "shaderOutputViewportIndex",
  "shaderStencilExport",
  "shaderStorageImageMultisample",
  "shaderSubgroupClock",
  "shaderTessellationAndGeometryPointSize",
  "tessellationShader",
  "vertexPipelineStoresAndAtomics",
] as const;

export type IndispensableFeature = (typeof INDISPENSABLE_FEATURES)[number];

/** Features that every Vulkan 1.3 device offers, and that a profile therefore does not list. */
export const CORE_FEATURES: readonly string[] = [
  "computeFullSubgroups",
  "maintenance4",
  "robustBufferAccess",
  "shaderSubgroupExtendedTypes",
  "shaderTerminateInvocation",
  "subgroupSizeControl",
];

const INDEXED = ["SampledImage", "StorageImage", "UniformTexelBuffer", "StorageTexelBuffer"];

/** The features of a profile that stand for several of Vulkan's features or properties, or for an extension. */
const GROUPS: Readonly<Record<string, readonly string[]>> = {
  descriptorIndexing: [
    "runtimeDescriptorArray",
    ...INDEXED.flatMap((kind) => [`shader${kind}ArrayDynamicIndexing`, `shader${kind}ArrayNonUniformIndexing`]),
  ],
  postDepthCoverage: ["VK_EXT_post_depth_coverage"],
  rayQuery: ["rayQuery", "accelerationStructure"],
  shaderSignedZeroInfNanPreserve: [16, 32, 64].map((bits) => `shaderSignedZeroInfNanPreserveFloat${bits}`),
  shaderStencilExport: ["VK_EXT_shader_stencil_export"],
  shaderStorageImageWithoutFormat: ["shaderStorageImageReadWithoutFormat", "shaderStorageImageWriteWithoutFormat"],
  vulkanMemoryModel: ["vulkanMemoryModel", "vulkanMemoryModelDeviceScope"],
};

/** All that a device must offer to have a feature of a profile. */
export function vulkanNamesOf(feature: string): readonly string[] {
  return GROUPS[feature] ?? [feature];
}

const GROUP_OF = new Map(Object.entries(GROUPS).flatMap(([feature, names]) => names.map((name) => [name, feature])));

export function profileFeatureOf(vulkanName: string): string {
  if (vulkanName === "VK_EXT_shader_viewport_index_layer") return "shaderOutputLayer";
  return GROUP_OF.get(vulkanName) ?? vulkanName;
}

/** In the order of Vulkan's `VkSubgroupFeatureFlagBits`, and of SPIR-V's capabilities from `GroupNonUniform` on. */
export const SUBGROUP_OPERATIONS = [
  "basic",
  "vote",
  "arithmetic",
  "ballot",
  "shuffle",
  "shuffleRelative",
  "clustered",
  "quad",
] as const;

export type SubgroupOperation = (typeof SUBGROUP_OPERATIONS)[number];
