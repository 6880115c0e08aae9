/** Opens a WebGPU device, and describes it to the compiler. */
import { type HostProfile, WEBGPU_HOST } from "../../../src/host/options.js";

/** With every feature that the adapter has. Undefined where there is no adapter. */
export async function openWebGpu(gpu: GPU): Promise<GPUDevice | undefined> {
  const adapter = await gpu.requestAdapter();
  if (adapter === null) return undefined;
  const { maxStorageBuffersPerShaderStage, maxComputeWorkgroupStorageSize, maxComputeInvocationsPerWorkgroup } =
    adapter.limits;
  const { maxComputeWorkgroupSizeX, maxComputeWorkgroupSizeY } = adapter.limits;
  // Waves are seated by the number of their subgroup.
  const isUsable = (name: string): boolean =>
    !name.startsWith("subgroup") || gpu.wgslLanguageFeatures.has("subgroup_id");
  return adapter.requestDevice({
    requiredFeatures: [...adapter.features].filter(isUsable) as GPUFeatureName[],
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
  const { subgroupMinSize: least = 0, subgroupMaxSize: most = 0 } = adapterInfo;
  const subgroupSizeControl = features.has("subgroup-size-control");
  const hasSize = features.has("subgroups") && (least === most || subgroupSizeControl);
  return {
    ...WEBGPU_HOST.profile,
    subgroupSize: hasSize ? Math.min(Math.max(least, 32), most) : undefined,
    // Only a compute shader can ask for a size.
    subgroupStages: least === most ? WEBGPU_HOST.profile.subgroupStages : ["compute"],
    features: { ...WEBGPU_HOST.profile.features, shaderFloat16: features.has("shader-f16"), subgroupSizeControl },
    sharedBytes: limits.maxComputeWorkgroupStorageSize,
  };
}
