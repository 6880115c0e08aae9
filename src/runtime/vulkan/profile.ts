/** The host profile of a Vulkan device: what it reports, and what it must be asked by running. */

import { STAGES } from "../../guests/state.js";
import { SUBGROUP_OPERATIONS, vulkanNamesOf } from "../../host/features.js";
import { INDEPENDENCES } from "../../host/float-controls.js";
import { DESKTOP_LIMITS, type HostLimits } from "../../host/limits.js";
import { type HostFeatures, type HostProfile, VULKAN_HOST } from "../../host/options.js";
import { hostHasFormat } from "../../host/texel-format.js";
import { LAYOUTS } from "../../jobs/formats.js";
import type { Device } from "../device.js";
import * as vk from "./abi.js";
import type { Adapter } from "./adapter.js";
import type { Context } from "./context.js";
import { measureFloats } from "./probes.js";
import { STAGE_BITS } from "./stages.js";

export const FORMAT_NAMES = LAYOUTS.flatMap(([name, , , , , encodings]) =>
  encodings.split(" ").map((each) => name.replace("*", each)),
);

export function isLavapipe({ properties }: Adapter): boolean {
  return properties.deviceName.startsWith("llvmpipe");
}

export function readProfile(context: Context, device: Device): HostProfile {
  const { adapter } = context;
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
      alphaToCoverage: true,
      lockStepSubgroups: isLavapipe(adapter),
    },
    storageBufferAlignment: Number(limits.minStorageBufferOffsetAlignment),
    uniformBufferAlignment: Number(limits.minUniformBufferOffsetAlignment),
    uniformBufferBytes: Math.min(limits.maxUniformBufferRange, 65536),
    sharedBytes: limits.maxComputeSharedMemorySize,
    targetFormats: formatsWith(context, vk.VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BIT),
    missingFormats: missingFormats(context, false),
    missingStorageFormats: missingFormats(context, true),
    limits: Object.fromEntries(Object.keys(DESKTOP_LIMITS).map((name) => [name, all[name as keyof HostLimits]])),
  };
}

/** The formats that a host is taken to have, unless its profile says otherwise. */
export function expectedFormats(storage: boolean): string[] {
  return FORMAT_NAMES.filter((name) => hostHasFormat(name, {}, storage));
}

function missingFormats(context: Context, storage: boolean): string[] {
  const use = storage ? vk.VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT : vk.VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT;
  const offered = formatsWith(context, use);
  return expectedFormats(storage).filter((name) => !offered.includes(name));
}

function formatsWith(context: Context, use: number): string[] {
  return FORMAT_NAMES.filter((name) => (context.formatFeatures(name).optimalTilingFeatures & use) !== 0);
}
