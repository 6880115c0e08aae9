/** Opens a WebGPU device, and describes it to the compiler. */
import { type HostProfile, WEBGPU_HOST } from "../../../src/host/options.js";

/** With every feature that the adapter has. Undefined where there is no adapter. */
export async function openWebGpu(gpu: GPU): Promise<GPUDevice | undefined> {
  const adapter = await gpu.requestAdapter();
  if (adapter === null) return undefined;
  const { maxStorageBuffersPerShaderStage, maxComputeWorkgroupStorageSize, maxComputeInvocationsPerWorkgroup } =
    adapter.limits;
  const { maxComputeWorkgroupSizeX, maxComputeWorkgroupSizeY } = adapter.limits;
  return adapter.requestDevice({
    requiredFeatures: [...adapter.features] as GPUFeatureName[],
    requiredLimits: {
      maxStorageBuffersPerShaderStage,
      maxComputeWorkgroupStorageSize,
      maxComputeInvocationsPerWorkgroup,
      maxComputeWorkgroupSizeX,
      maxComputeWorkgroupSizeY,
    },
  });
}

export function profileOf({ features, limits, adapterInfo }: GPUDevice): HostProfile {
  const hasOneSize = features.has("subgroups") && adapterInfo.subgroupMinSize === adapterInfo.subgroupMaxSize;
  return {
    ...WEBGPU_HOST.profile,
    subgroupSize: hasOneSize ? adapterInfo.subgroupMinSize : undefined,
    features: { ...WEBGPU_HOST.profile.features, shaderFloat16: features.has("shader-f16") },
    sharedBytes: limits.maxComputeWorkgroupStorageSize,
  };
}
