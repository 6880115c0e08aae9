/** What compute and graphics pipelines share. */
import type { Stage } from "../../guests/state.js";
import type { DeviceShader, Prepared } from "../device.js";
import * as vk from "./abi.js";
import type { Handle } from "./binding.js";
import type { Scope } from "./context.js";
import type { Input } from "./structs.js";

export const STAGE_BITS: Record<Stage, number> = {
  compute: vk.VK_SHADER_STAGE_COMPUTE_BIT,
  vertex: vk.VK_SHADER_STAGE_VERTEX_BIT,
  "tess-control": vk.VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT,
  "tess-evaluation": vk.VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT,
  geometry: vk.VK_SHADER_STAGE_GEOMETRY_BIT,
  fragment: vk.VK_SHADER_STAGE_FRAGMENT_BIT,
};

export function stageInfo(scope: Scope, shader: DeviceShader): Input<"VkPipelineShaderStageCreateInfo"> {
  const constants = [...(shader.specialization ?? [])];
  return {
    ...subgroupControl(scope, shader),
    stage: STAGE_BITS[shader.stage],
    module: scope.create("vkCreateShaderModule", { codeSize: shader.spirv.byteLength, pCode: shader.spirv }),
    pName: shader.entry ?? "main",
    pSpecializationInfo: {
      pMapEntries: constants.map(([constantID], i) => ({ constantID, offset: 4 * i, size: 4 })),
      dataSize: 4 * constants.length,
      pData: scope.context.vulkan.pack(
        "u32",
        constants.map(([, value]) => value),
      ),
    },
  };
}

function subgroupControl(
  { context }: Scope,
  { stage, subgroupSize, partialSubgroups }: DeviceShader,
): Input<"VkPipelineShaderStageCreateInfo"> {
  if (subgroupSize === undefined) return {};
  const { properties } = context.adapter;
  const { minSubgroupSize, maxSubgroupSize, requiredSubgroupSizeStages } = properties;
  // A pipeline that pins no size gets the usual one, and is spared the limit on the subgroups of a pinned workgroup.
  const hasChoice = minSubgroupSize !== maxSubgroupSize && (requiredSubgroupSizeStages & STAGE_BITS[stage]) !== 0;
  const inRange = subgroupSize >= minSubgroupSize && subgroupSize <= maxSubgroupSize;
  if (hasChoice ? !inRange : subgroupSize !== properties.subgroupSize)
    throw context.lacks(`subgroups of ${subgroupSize} in ${stage} shaders`);
  const pinned = { requiredSubgroupSize: subgroupSize };
  return {
    pNext: hasChoice ? context.vulkan.pack("VkPipelineShaderStageRequiredSubgroupSizeCreateInfo", pinned) : null,
    flags: stage === "compute" && !partialSubgroups ? vk.VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT : 0,
  };
}

/** Creates a pipeline, timing that, and pairs it with the commands that use it. */
export function preparePipeline(
  scope: Scope,
  create: () => Handle,
  record: (commands: Handle, pipeline: Handle) => void,
): Prepared {
  const { context } = scope;
  const start = performance.now();
  const pipeline = create();
  const creationMs = performance.now() - start;
  scope.defer(() => context.vulkan.call("vkDestroyPipeline", context.device, pipeline, null));
  return {
    creationMs,
    run: (timeLimitMs) => context.submit((commands) => record(commands, pipeline), timeLimitMs),
    destroy: () => scope.destroy(),
  };
}
