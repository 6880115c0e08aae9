/** A logical device with one queue: it makes objects, frees them, and runs commands to their end. */

import { formatInfo } from "../../jobs/image-layout.js";
import { unsupported } from "../../support/errors.js";
import { type Destroyable, pastTimeLimit } from "../device.js";
import * as vk from "./abi.js";
import { type Adapter, type Enabled, featureChain } from "./adapter.js";
import type { Handle, Vulkan } from "./binding.js";
import type { Input, Output } from "./structs.js";

/** The command that frees what each of these makes. */
const DESTRUCTORS = {
  vkAllocateMemory: "vkFreeMemory",
  vkCreateBuffer: "vkDestroyBuffer",
  vkCreateBufferView: "vkDestroyBufferView",
  vkCreateCommandPool: "vkDestroyCommandPool",
  vkCreateDescriptorPool: "vkDestroyDescriptorPool",
  vkCreateDescriptorSetLayout: "vkDestroyDescriptorSetLayout",
  vkCreateFence: "vkDestroyFence",
  vkCreateImage: "vkDestroyImage",
  vkCreateImageView: "vkDestroyImageView",
  vkCreatePipelineLayout: "vkDestroyPipelineLayout",
  vkCreateQueryPool: "vkDestroyQueryPool",
  vkCreateSampler: "vkDestroySampler",
  vkCreateShaderModule: "vkDestroyShaderModule",
} as const;
type Constructor = keyof typeof DESTRUCTORS;

const FOR_EVER = 2n ** 64n - 1n;

/** Vulkan objects that end together, in the reverse of the order they were made in. */
export class Scope implements Destroyable {
  private readonly cleanups: (() => void)[] = [];

  constructor(readonly context: Context) {
    context.scopes.add(this);
  }

  create<Name extends Constructor>(name: Name, info: Input<(typeof vk.COMMANDS)[Name][2]>): Handle {
    const { vulkan, device } = this.context;
    // They all have the shape of this one.
    const handle = vulkan.get(name as "vkCreateFence", device, info as Input<"VkFenceCreateInfo">, null);
    this.defer(() => vulkan.call(DESTRUCTORS[name] as "vkDestroyFence", device, handle, null));
    return handle;
  }

  defer(cleanup: () => void): void {
    this.cleanups.push(cleanup);
  }

  /** Memory with all of the `required` properties, and the `preferred` ones too where there is such. */
  allocate(needs: Output<"VkMemoryRequirements">, required: number, preferred: number): Handle {
    const { vulkan, memoryTypes, enabled } = this.context;
    const addressed = enabled.features.has("bufferDeviceAddress") ? vk.VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT : 0;
    const find = (flags: number): number =>
      memoryTypes.findIndex((type, i) => (needs.memoryTypeBits >> i) & 1 && (type.propertyFlags & flags) === flags);
    const best = find(required | preferred);
    return this.create("vkAllocateMemory", {
      pNext: vulkan.pack("VkMemoryAllocateFlagsInfo", { flags: addressed }),
      allocationSize: needs.size,
      memoryTypeIndex: best >= 0 ? best : find(required),
    });
  }

  destroy(): void {
    this.context.scopes.delete(this);
    // Freeing what a running shader uses would crash the process.
    if (!this.context.vulkan.hung) for (const cleanup of this.cleanups.splice(0).reverse()) cleanup();
  }
}

export class Context implements Destroyable {
  readonly scopes = new Set<Scope>();
  readonly device: Handle;
  readonly memoryTypes: Output<"VkMemoryType">[];
  private readonly queue: Handle;
  private readonly commands: Handle;
  private readonly timestamps: Handle;
  private readonly fence: Handle;

  constructor(
    readonly vulkan: Vulkan,
    readonly adapter: Adapter,
    readonly enabled: Enabled,
  ) {
    this.checkIdle();
    const scope = new Scope(this);
    const { handle } = adapter;
    const both = vk.VK_QUEUE_GRAPHICS_BIT | vk.VK_QUEUE_COMPUTE_BIT;
    const queueFamilyIndex = vulkan
      .list("vkGetPhysicalDeviceQueueFamilyProperties", handle)
      .findIndex(({ queueFlags }) => (queueFlags & both) === both);
    const pQueueCreateInfos = [{ queueFamilyIndex, pQueuePriorities: [1] }];
    const info = {
      pNext: featureChain(vulkan, enabled),
      ppEnabledExtensionNames: [...enabled.extensions],
      pQueueCreateInfos,
    };
    this.device = vulkan.get("vkCreateDevice", handle, info, null);
    scope.defer(() => vulkan.call("vkDestroyDevice", this.device, null));

    const { memoryTypes, memoryTypeCount } = vulkan.get("vkGetPhysicalDeviceMemoryProperties", handle);
    this.memoryTypes = memoryTypes.slice(0, memoryTypeCount);
    this.queue = vulkan.get("vkGetDeviceQueue", this.device, queueFamilyIndex, 0);
    const flags = vk.VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT;
    const commandPool = scope.create("vkCreateCommandPool", { queueFamilyIndex, flags });
    this.commands = vulkan.get("vkAllocateCommandBuffers", this.device, { commandPool, commandBufferCount: 1 });
    this.timestamps = scope.create("vkCreateQueryPool", { queryType: vk.VK_QUERY_TYPE_TIMESTAMP, queryCount: 2 });
    this.fence = scope.create("vkCreateFence", {});
  }

  /** Builds something in a scope of its own, which is freed at once if building fails. */
  build<Built>(make: (scope: Scope) => Built): Built {
    this.checkIdle();
    const scope = new Scope(this);
    try {
      return make(scope);
    } catch (error) {
      scope.destroy();
      throw error;
    }
  }

  /** Records commands, runs them and waits. Returns the device's time in milliseconds. */
  submit(record: (commands: Handle) => void, timeLimitMs?: number): number {
    const { vulkan, commands, timestamps } = this;
    this.checkIdle();
    vulkan.call("vkResetCommandBuffer", commands, 0);
    vulkan.call("vkBeginCommandBuffer", commands, {});
    vulkan.call("vkCmdResetQueryPool", commands, timestamps, 0, 2);
    vulkan.call("vkCmdWriteTimestamp", commands, vk.VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, timestamps, 0);
    record(commands);
    this.barrier(commands);
    vulkan.call("vkCmdWriteTimestamp", commands, vk.VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, timestamps, 1);
    vulkan.call("vkEndCommandBuffer", commands);
    vulkan.call("vkQueueSubmit", this.queue, 1, { pCommandBuffers: [commands] }, this.fence);
    this.wait(timeLimitMs);
    const ticks = new BigUint64Array(new ArrayBuffer(16));
    const flags = vk.VK_QUERY_RESULT_64_BIT | vk.VK_QUERY_RESULT_WAIT_BIT;
    vulkan.call("vkGetQueryPoolResults", this.device, timestamps, 0, 2, ticks.byteLength, ticks, 8, flags);
    return (Number(ticks[1]! - ticks[0]!) * this.adapter.properties.limits.timestampPeriod) / 1e6;
  }

  /** Makes all that was written so far visible to all that follows, the host included. */
  barrier(commands: Handle): void {
    const everything = vk.VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    const access = {
      srcAccessMask: vk.VK_ACCESS_MEMORY_WRITE_BIT,
      dstAccessMask: vk.VK_ACCESS_MEMORY_READ_BIT | vk.VK_ACCESS_MEMORY_WRITE_BIT,
    };
    const after = everything | vk.VK_PIPELINE_STAGE_HOST_BIT;
    this.vulkan.call("vkCmdPipelineBarrier", commands, everything, after, 0, 1, access, 0, null, 0, null);
  }

  formatFeatures(format: string): Output<"VkFormatProperties"> {
    return this.vulkan.get("vkGetPhysicalDeviceFormatProperties", this.adapter.handle, formatInfo(format).value);
  }

  /** Refuses what needs a feature that the device lacks. */
  require(feature: string, purpose: string): void {
    if (this.enabled.features.has(feature)) return;
    throw this.lacks(`${feature}, which ${purpose} needs`);
  }

  lacks(what: string): Error {
    return unsupported(`${this.adapter.properties.deviceName} lacks ${what}`, {
      advice: "Try another driver, or --on interpreter.",
    });
  }

  /** Nothing that it made is still alive. */
  get isUnused(): boolean {
    return this.scopes.size === 1;
  }

  destroy(): void {
    for (const scope of [...this.scopes].reverse()) scope.destroy();
  }

  /** lavapipe holds a lock while a shader runs, so even making a buffer would wait for ever. */
  private checkIdle(): void {
    if (this.vulkan.hung) throw unsupported("the device is still busy with a shader that ran past its time limit");
  }

  private wait(timeLimitMs: number | undefined): void {
    const timeout = timeLimitMs === undefined ? FOR_EVER : Math.ceil(timeLimitMs * 1e6);
    if (this.vulkan.call("vkWaitForFences", this.device, 1, [this.fence], true, timeout) === vk.VK_TIMEOUT) {
      this.vulkan.hung = true;
      throw pastTimeLimit(timeLimitMs!);
    }
    this.vulkan.call("vkResetFences", this.device, 1, [this.fence]);
  }
}
