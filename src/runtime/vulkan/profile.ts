/** The host profile of a Vulkan device: what it reports, and what it must be asked by running. */

import { STAGES } from "../../guests/state.js";
import { SUBGROUP_OPERATIONS, vulkanNamesOf } from "../../host/features.js";
import { INDEPENDENCES } from "../../host/float-controls.js";
import { DESKTOP_LIMITS, type HostLimits } from "../../host/limits.js";
import { type HostFeatures, type HostProfile, VULKAN_HOST } from "../../host/options.js";
import type { Device } from "../device.js";
import type { Adapter } from "./adapter.js";
import { measureFloats } from "./probes.js";
import { STAGE_BITS } from "./stages.js";

export function isLavapipe({ properties }: Adapter): boolean {
  return properties.deviceName.startsWith("llvmpipe");
}

export function readProfile(adapter: Adapter, device: Device): HostProfile {
  const { properties } = adapter;
  const { limits, supportedOperations, supportedStages } = properties;
  const isOffered = (name: string): boolean =>
    adapter.features.has(name) || adapter.extensions.has(name) || properties[name as keyof typeof properties] === 1;
  const reported = Object.fromEntries(
    Object.keys(VULKAN_HOST.profile.features).map((name) => [name, vulkanNamesOf(name).every(isOffered)]),
  ) as Record<keyof HostFeatures, boolean>;
  const [x, y, z] = limits.maxComputeWorkGroupSize;
  const all = { ...limits, maxComputeWorkGroupSizeX: x, maxComputeWorkGroupSizeY: y, maxComputeWorkGroupSizeZ: z };
  return {
    subgroupSize: properties.subgroupSize,
    subgroupOperations: SUBGROUP_OPERATIONS.filter((_, bit) => (supportedOperations >> bit) & 1),
    subgroupStages: STAGES.filter((stage) => supportedStages & STAGE_BITS[stage]),
    denormBehaviorIndependence: INDEPENDENCES[properties.denormBehaviorIndependence]!,
    roundingModeIndependence: INDEPENDENCES[properties.roundingModeIndependence]!,
    features: {
      ...reported,
      ...measureFloats(device, reported.shaderSignedZeroInfNanPreserve),
      aliasedBindings: true,
      lockStepSubgroups: isLavapipe(adapter),
    },
    storageBufferAlignment: Number(limits.minStorageBufferOffsetAlignment),
    uniformBufferAlignment: Number(limits.minUniformBufferOffsetAlignment),
    uniformBufferBytes: Math.min(limits.maxUniformBufferRange, 65536),
    sharedBytes: limits.maxComputeSharedMemorySize,
    limits: Object.fromEntries(Object.keys(DESKTOP_LIMITS).map((name) => [name, all[name as keyof HostLimits]])),
  };
}
