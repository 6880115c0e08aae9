import type { Dispatch, Prepared } from "../device.js";
import { VK_PIPELINE_BIND_POINT_COMPUTE } from "./abi.js";
import type { Scope } from "./context.js";
import { BoundResources } from "./descriptors.js";
import { preparePipeline, stageInfo } from "./stages.js";

export function prepareDispatch(scope: Scope, dispatch: Dispatch): Prepared {
  const { vulkan, device, adapter } = scope.context;
  const { groups } = dispatch;
  const most = adapter.properties.limits.maxComputeWorkGroupCount;
  if (groups.some((count, axis) => count > most[axis]!))
    throw scope.context.lacks(`room for ${groups.join(" x ")} workgroups`);
  const resources = new BoundResources(scope, dispatch);
  const info = { layout: resources.layout, stage: stageInfo(scope, dispatch.shader) };
  return preparePipeline(
    scope,
    () => vulkan.get("vkCreateComputePipelines", device, 0, 1, info, null),
    (commands, pipeline) => {
      resources.bind(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
      vulkan.call("vkCmdDispatch", commands, ...groups);
    },
  );
}
