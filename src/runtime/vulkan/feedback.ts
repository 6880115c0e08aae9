/** A draw's transform feedback, with its counters. */
import { times } from "../../support/lists.js";
import type { Draw } from "../device.js";
import * as vk from "./abi.js";
import type { Handle } from "./binding.js";
import type { VulkanBuffer } from "./buffer.js";
import type { Scope } from "./context.js";

/** After each buffer's offset, each stream has two words. */
const STREAM_COUNTERS = 16;

/** Gives what records a pass of rendering with the feedback round its draw. */
export function withFeedback(
  scope: Scope,
  { buffers, counters }: NonNullable<Draw["feedback"]>,
): (commands: Handle, render: (around: (draw: () => void) => void) => void) => void {
  const { context } = scope;
  const { vulkan } = context;
  const streams = times(context.enabled.features.has("geometryStreams") ? 4 : 1, (stream) => stream);
  const queryType = vk.VK_QUERY_TYPE_TRANSFORM_FEEDBACK_STREAM_EXT;
  const pool = scope.create("vkCreateQueryPool", { queryType, queryCount: streams.length });
  const handles = buffers.map((buffer) => (buffer as VulkanBuffer).handle);
  const { handle } = counters as VulkanBuffer;
  const offsets = [0, buffers.length, buffers.map(() => handle), buffers.map((_, index) => 4 * index)] as const;
  return (commands, render) => {
    vulkan.call("vkCmdResetQueryPool", commands, pool, 0, streams.length);
    render((draw) => {
      const sizes = buffers.map(({ size }) => size);
      vulkan.call(
        "vkCmdBindTransformFeedbackBuffersEXT",
        commands,
        0,
        sizes.length,
        handles,
        sizes.map(() => 0),
        sizes,
      );
      for (const stream of streams) vulkan.call("vkCmdBeginQueryIndexedEXT", commands, pool, stream, 0, stream);
      vulkan.call("vkCmdBeginTransformFeedbackEXT", commands, ...offsets);
      draw();
      vulkan.call("vkCmdEndTransformFeedbackEXT", commands, ...offsets);
      for (const stream of streams) vulkan.call("vkCmdEndQueryIndexedEXT", commands, pool, stream, stream);
    });
    context.barrier(commands);
    const wait = vk.VK_QUERY_RESULT_WAIT_BIT;
    vulkan.call("vkCmdCopyQueryPoolResults", commands, pool, 0, streams.length, handle, STREAM_COUNTERS, 8, wait);
  };
}
