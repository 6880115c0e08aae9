/** The Vulkan features that a module's capabilities call for. */
import { Capability } from "../spirv-binary/enums.js";

/** Capabilities that are absent here are core in Vulkan 1.3, or are properties rather than features. */
const FEATURES: Partial<Record<keyof typeof Capability, string>> = {
  Geometry: "geometryShader",
  Tessellation: "tessellationShader",
  Float16: "shaderFloat16",
  Float64: "shaderFloat64",
  Int8: "shaderInt8",
  Int16: "shaderInt16",
  Int64: "shaderInt64",
  TessellationPointSize: "shaderTessellationAndGeometryPointSize",
  GeometryPointSize: "shaderTessellationAndGeometryPointSize",
  ImageGatherExtended: "shaderImageGatherExtended",
  StorageImageMultisample: "shaderStorageImageMultisample",
  ImageMSArray: "shaderStorageImageMultisample",
  ClipDistance: "shaderClipDistance",
  CullDistance: "shaderCullDistance",
  ImageCubeArray: "imageCubeArray",
  SampledCubeArray: "imageCubeArray",
  SampleRateShading: "sampleRateShading",
  InterpolationFunction: "sampleRateShading",
  MinLod: "shaderResourceMinLod",
  StorageImageReadWithoutFormat: "shaderStorageImageReadWithoutFormat",
  StorageImageWriteWithoutFormat: "shaderStorageImageWriteWithoutFormat",
  MultiViewport: "multiViewport",
  ShaderLayer: "shaderOutputLayer",
  ShaderViewportIndex: "shaderOutputViewportIndex",
  DrawParameters: "shaderDrawParameters",
  StorageBuffer8BitAccess: "storageBuffer8BitAccess",
  StorageBuffer16BitAccess: "storageBuffer16BitAccess",
  RuntimeDescriptorArray: "runtimeDescriptorArray",
  SampledImageArrayNonUniformIndexing: "shaderSampledImageArrayNonUniformIndexing",
  StorageImageArrayNonUniformIndexing: "shaderStorageImageArrayNonUniformIndexing",
  UniformTexelBufferArrayNonUniformIndexing: "shaderUniformTexelBufferArrayNonUniformIndexing",
  StorageTexelBufferArrayNonUniformIndexing: "shaderStorageTexelBufferArrayNonUniformIndexing",
  PhysicalStorageBufferAddresses: "bufferDeviceAddress",
  VulkanMemoryModel: "vulkanMemoryModel",
  DemoteToHelperInvocation: "shaderDemoteToHelperInvocation",
  ShaderClockKHR: "shaderSubgroupClock",
  FragmentBarycentricKHR: "fragmentShaderBarycentric",
};

const BY_CAPABILITY = new Map<number, string>(
  Object.entries(FEATURES).map(([name, feature]) => [Capability[name as keyof typeof Capability], feature]),
);

export function featuresFor(capabilities: ReadonlySet<number>): string[] {
  const features: string[] = [];
  for (const capability of capabilities)
    if (BY_CAPABILITY.has(capability)) features.push(BY_CAPABILITY.get(capability)!);
  return features;
}
