/** Runs a launch on the driver's own ray-tracing pipeline, which is what the lowering is checked against. */

import type { RayPipeline, RayShader, TableRecord } from "../../src/index.js";
import type { Prepared } from "../../src/runtime/device.js";
import * as vk from "../../src/runtime/vulkan/abi.js";
import type { Handle } from "../../src/runtime/vulkan/binding.js";
import { VulkanBuffer } from "../../src/runtime/vulkan/buffer.js";
import type { Scope } from "../../src/runtime/vulkan/context.js";
import { BoundResources } from "../../src/runtime/vulkan/descriptors.js";
import type { VulkanDevice } from "../../src/runtime/vulkan/device.js";
import { preparePipeline } from "../../src/runtime/vulkan/stages.js";
import type { Input } from "../../src/runtime/vulkan/structs.js";
import { alignUp, bytesOf, wordsOf } from "../../src/support/bytes.js";
import { filledTables, type Launch } from "./launch.js";

const UNUSED = 0xffffffff;
/** Vulkan fixes the first, and allows no driver to ask for more than the second. */
const HANDLE_BYTES = 32;
const TABLE_ALIGNMENT = 64;

type Group = Input<"VkRayTracingShaderGroupCreateInfoKHR">;
type Region = Input<"VkStridedDeviceAddressRegionKHR">;

/** `depth` is the most calls that are open at once. */
export function prepareNative(device: VulkanDevice, launch: Launch, depth: number): Prepared {
  const { context } = device;
  const { vulkan } = context;
  context.require("rayTracingPipeline", "a native launch");
  return context.build((scope) => {
    const resources = new BoundResources(scope, launch);
    const { stages, groups } = describeShaders(scope, launch.pipeline);
    const info = {
      layout: resources.layout,
      pStages: stages,
      pGroups: groups,
      maxPipelineRayRecursionDepth: launch.pipeline.misses ? depth : 0,
      pDynamicState: { pDynamicStates: [vk.VK_DYNAMIC_STATE_RAY_TRACING_PIPELINE_STACK_SIZE_KHR] },
    };
    let regions: Region[] = [];
    let stackBytes = 0;
    const create = (): Handle => {
      const pipeline = vulkan.get("vkCreateRayTracingPipelinesKHR", context.device, 0, 0, 1, info, null);
      regions = uploadTables(scope, pipeline, groups.length, launch);
      stackBytes = (1 + depth) * largestStack(scope, pipeline, groups);
      return pipeline;
    };
    return preparePipeline(scope, create, (commands, pipeline) => {
      const [raygen, misses, hits, callables] = regions;
      resources.bind(commands, vk.VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR, pipeline);
      vulkan.call("vkCmdSetRayTracingPipelineStackSizeKHR", commands, stackBytes);
      vulkan.call("vkCmdTraceRaysKHR", commands, raygen!, misses!, hits!, callables!, ...launch.tables.launchSize);
    });
  });
}

/** The groups are in the order of the tables: ray generation, misses, hit groups, callables. */
function describeShaders(
  scope: Scope,
  pipeline: RayPipeline,
): { stages: Input<"VkPipelineShaderStageCreateInfo">[]; groups: Group[] } {
  const stages: Input<"VkPipelineShaderStageCreateInfo">[] = [];
  const add = (shader: RayShader | undefined, stage: number): number => {
    if (!shader) return UNUSED;
    const pCode = wordsOf(bytesOf(shader.spirv));
    const module = scope.create("vkCreateShaderModule", { codeSize: pCode.byteLength, pCode });
    return stages.push({ stage, module, pName: shader.entry ?? "main" }) - 1;
  };
  const none = { generalShader: UNUSED, closestHitShader: UNUSED, anyHitShader: UNUSED, intersectionShader: UNUSED };
  const general =
    (stage: number) =>
    (shader: RayShader): Group => ({ ...none, generalShader: add(shader, stage) });
  const { raygen, misses = [], hitGroups = [], callables = [] } = pipeline;
  const groups = [
    general(vk.VK_SHADER_STAGE_RAYGEN_BIT_KHR)(raygen),
    ...misses.map(general(vk.VK_SHADER_STAGE_MISS_BIT_KHR)),
    ...hitGroups.map(
      ({ closestHit, anyHit, intersection }): Group => ({
        ...none,
        type: intersection
          ? vk.VK_RAY_TRACING_SHADER_GROUP_TYPE_PROCEDURAL_HIT_GROUP_KHR
          : vk.VK_RAY_TRACING_SHADER_GROUP_TYPE_TRIANGLES_HIT_GROUP_KHR,
        closestHitShader: add(closestHit, vk.VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR),
        anyHitShader: add(anyHit, vk.VK_SHADER_STAGE_ANY_HIT_BIT_KHR),
        intersectionShader: add(intersection, vk.VK_SHADER_STAGE_INTERSECTION_BIT_KHR),
      }),
    ),
    ...callables.map(general(vk.VK_SHADER_STAGE_CALLABLE_BIT_KHR)),
  ];
  return { stages, groups };
}

function largestStack({ context }: Scope, pipeline: Handle, groups: readonly Group[]): number {
  // In the order of VkShaderGroupShaderKHR.
  const roles = ["generalShader", "closestHitShader", "anyHitShader", "intersectionShader"] as const;
  const sizeOf = (group: number, role: number): number =>
    Number(context.vulkan.call("vkGetRayTracingShaderGroupStackSizeKHR", context.device, pipeline, group, role));
  const sizes = groups.map((group, index) =>
    roles.reduce((sum, role, roleIndex) => sum + (group[role] === UNUSED ? 0 : sizeOf(index, roleIndex)), 0),
  );
  return Math.max(...sizes);
}

function uploadTables(scope: Scope, pipeline: Handle, groupCount: number, launch: Launch): Region[] {
  const { vulkan, device } = scope.context;
  const handles = new Uint8Array(new ArrayBuffer(groupCount * HANDLE_BYTES));
  vulkan.call("vkGetRayTracingShaderGroupHandlesKHR", device, pipeline, 0, groupCount, handles.length, handles);
  const upload = (records: readonly TableRecord[], firstGroup: number): Region => {
    if (records.length === 0) return {};
    const stride = alignUp(HANDLE_BYTES + Math.max(...records.map(({ data }) => data?.length ?? 0)), TABLE_ALIGNMENT);
    const bytes = new Uint8Array(stride * records.length);
    for (const [at, { index, data = [] }] of records.entries()) {
      const handle = (firstGroup + (index ?? 0)) * HANDLE_BYTES;
      if (index !== undefined) bytes.set(handles.subarray(handle, handle + HANDLE_BYTES), at * stride);
      bytes.set(data, at * stride + HANDLE_BYTES);
    }
    const buffer = new VulkanBuffer(
      scope,
      bytes.length + TABLE_ALIGNMENT,
      vk.VK_BUFFER_USAGE_SHADER_BINDING_TABLE_BIT_KHR,
    );
    const padding = Number(-buffer.address & BigInt(TABLE_ALIGNMENT - 1));
    buffer.write(bytes, padding);
    return { deviceAddress: buffer.address + BigInt(padding), stride, size: bytes.length };
  };
  const tables = filledTables(launch);
  const firstHit = 1 + (launch.pipeline.misses?.length ?? 0);
  return [
    upload([{ index: 0, data: tables.raygenData }], 0),
    upload(tables.misses, 1),
    upload(tables.hitGroups, firstHit),
    upload(tables.callables, firstHit + (launch.pipeline.hitGroups?.length ?? 0)),
  ];
}
