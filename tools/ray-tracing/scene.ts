/** Builds acceleration structures on a Vulkan device. */

import { formatInfo } from "../../src/jobs/image-layout.js";
import type { Descriptor } from "../../src/runtime/device.js";
import * as vk from "../../src/runtime/vulkan/abi.js";
import type { Handle } from "../../src/runtime/vulkan/binding.js";
import { VulkanBuffer } from "../../src/runtime/vulkan/buffer.js";
import { Scope } from "../../src/runtime/vulkan/context.js";
import type { VulkanDevice } from "../../src/runtime/vulkan/device.js";
import type { Input } from "../../src/runtime/vulkan/structs.js";
import { bytesOf, concatBytes } from "../../src/support/bytes.js";

/** Nine floats for each triangle, or six for each box. */
export type Geometry = ({ triangles: number[] } | { boxes: number[] }) & { opaque: boolean };

export interface Instance {
  geometries: Geometry[];
  /** Three rows of four. By default the identity. */
  transform?: number[];
  customIndex?: number;
  mask?: number;
  /** The index of its first record in the hit table. */
  firstRecord?: number;
}

const IDENTITY = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0];
const SCRATCH_ALIGNMENT = 256n;

interface Part {
  geometry: Input<"VkAccelerationStructureGeometryKHR">;
  count: number;
}

/** The structures live until the device is destroyed. */
export function buildScene(device: VulkanDevice, instances: readonly Instance[]): Descriptor {
  device.context.require("accelerationStructure", "a scene");
  const scope = new Scope(device.context);
  const records = instances.map(
    ({ geometries, transform = IDENTITY, customIndex = 0, mask = 0xff, firstRecord = 0 }) => {
      const parts = geometries.map((geometry) => partOf(scope, geometry));
      const accelerationStructure = build(scope, vk.VK_ACCELERATION_STRUCTURE_TYPE_BOTTOM_LEVEL_KHR, parts);
      const { vulkan, device: handle } = scope.context;
      const address = vulkan.call("vkGetAccelerationStructureDeviceAddressKHR", handle, { accelerationStructure });
      const words = Uint32Array.of(customIndex | (mask << 24), firstRecord);
      return concatBytes([Float32Array.from(transform), words, BigUint64Array.of(BigInt(address))].map(bytesOf));
    },
  );
  const geometry = {
    geometryType: vk.VK_GEOMETRY_TYPE_INSTANCES_KHR,
    geometry: { instances: { data: upload(scope, concatBytes(records)) } },
  };
  const handle = build(scope, vk.VK_ACCELERATION_STRUCTURE_TYPE_TOP_LEVEL_KHR, [{ geometry, count: records.length }]);
  return { kind: "acceleration-structure", handle };
}

function upload(scope: Scope, bytes: Uint8Array): { deviceAddress: bigint } {
  const buffer = new VulkanBuffer(
    scope,
    bytes.length,
    vk.VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_BIT_KHR,
  );
  buffer.write(bytes);
  return { deviceAddress: buffer.address };
}

function partOf(scope: Scope, source: Geometry): Part {
  const flags = source.opaque ? vk.VK_GEOMETRY_OPAQUE_BIT_KHR : vk.VK_GEOMETRY_NO_DUPLICATE_ANY_HIT_INVOCATION_BIT_KHR;
  const floats = "boxes" in source ? source.boxes : source.triangles;
  const data = upload(scope, bytesOf(Float32Array.from(floats)));
  if ("boxes" in source) {
    const geometry = { geometryType: vk.VK_GEOMETRY_TYPE_AABBS_KHR, flags, geometry: { aabbs: { data, stride: 24 } } };
    return { geometry, count: floats.length / 6 };
  }
  const triangles = {
    vertexFormat: formatInfo("R32G32B32_SFLOAT").value,
    vertexData: data,
    vertexStride: 12,
    maxVertex: floats.length / 3 - 1,
    indexType: vk.VK_INDEX_TYPE_NONE_KHR,
  };
  return {
    geometry: { geometryType: vk.VK_GEOMETRY_TYPE_TRIANGLES_KHR, flags, geometry: { triangles } },
    count: floats.length / 9,
  };
}

function build(scope: Scope, type: number, parts: readonly Part[]): Handle {
  const { context } = scope;
  const { vulkan, device } = context;
  const info = { type, pGeometries: parts.map((part) => part.geometry) };
  const counts = parts.map((part) => part.count);
  const onDevice = vk.VK_ACCELERATION_STRUCTURE_BUILD_TYPE_DEVICE_KHR;
  const sizes = vulkan.get("vkGetAccelerationStructureBuildSizesKHR", device, onDevice, info, counts);
  const size = Number(sizes.accelerationStructureSize);
  const storage = new VulkanBuffer(scope, size, vk.VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_STORAGE_BIT_KHR);
  const handle = vulkan.get("vkCreateAccelerationStructureKHR", device, { buffer: storage.handle, size, type }, null);
  scope.defer(() => vulkan.call("vkDestroyAccelerationStructureKHR", device, handle, null));

  const scratch = new VulkanBuffer(scope, Number(sizes.buildScratchSize + SCRATCH_ALIGNMENT));
  const scratchData = { deviceAddress: (scratch.address + SCRATCH_ALIGNMENT - 1n) & -SCRATCH_ALIGNMENT };
  const ranges = vulkan.pack(
    "VkAccelerationStructureBuildRangeInfoKHR",
    counts.map((primitiveCount) => ({ primitiveCount })),
  );
  const kept: ArrayBufferView[] = [];
  const rangeLists = vulkan.pack("u64", vulkan.pointer("u8", ranges, kept));
  const complete = { ...info, dstAccelerationStructure: handle, scratchData };
  context.submit((commands) => vulkan.call("vkCmdBuildAccelerationStructuresKHR", commands, 1, complete, rangeLists));
  kept.length = 0;
  return handle;
}
