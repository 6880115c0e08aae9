import { alignUp } from "../../support/bytes.js";
import { bug } from "../../support/errors.js";
import type { DeviceBuffer } from "../device.js";
import * as vk from "./abi.js";
import type { Handle } from "./binding.js";
import type { Context, Scope } from "./context.js";
import { unpack } from "./structs.js";

const TRANSFER = vk.VK_BUFFER_USAGE_TRANSFER_SRC_BIT | vk.VK_BUFFER_USAGE_TRANSFER_DST_BIT;
const EVERY_USE =
  TRANSFER |
  vk.VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
  vk.VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
  vk.VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT |
  vk.VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT |
  vk.VK_BUFFER_USAGE_VERTEX_BUFFER_BIT |
  vk.VK_BUFFER_USAGE_INDEX_BUFFER_BIT;
const FEEDBACK =
  vk.VK_BUFFER_USAGE_TRANSFORM_FEEDBACK_BUFFER_BIT_EXT | vk.VK_BUFFER_USAGE_TRANSFORM_FEEDBACK_COUNTER_BUFFER_BIT_EXT;

const VISIBLE = vk.VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | vk.VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;

/** A buffer in the device's own memory. Its contents go through a staging buffer, unless the host sees all memory. */
export class VulkanBuffer implements DeviceBuffer {
  readonly handle: Handle;
  readonly address: bigint;
  private readonly mapped: Uint8Array | undefined;

  constructor(
    private readonly scope: Scope,
    readonly size: number,
    extraUsage = 0,
  ) {
    const { context } = scope;
    const { vulkan, device } = context;
    const padded = alignUp(Math.max(size, 1), 16);
    const hasAddress = context.enabled.features.has("bufferDeviceAddress");
    const captures = context.enabled.features.has("transformFeedback") ? FEEDBACK : 0;
    const { buffer, memory } = bindBuffer(
      scope,
      padded,
      EVERY_USE | captures | extraUsage | (hasAddress ? vk.VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT : 0),
      0,
      vk.VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT,
    );
    this.handle = buffer;
    this.address = hasAddress ? BigInt(vulkan.call("vkGetBufferDeviceAddress", device, { buffer })) : 0n;
    if (context.memoryTypes.every(({ propertyFlags }) => (propertyFlags & VISIBLE) === VISIBLE)) {
      this.mapped = mapMemory(context, memory, padded).fill(0);
    } else {
      context.submit((commands) => vulkan.call("vkCmdFillBuffer", commands, this.handle, 0, padded, 0));
    }
  }

  write(bytes: Uint8Array, offset = 0): void {
    if (offset + bytes.length > this.size) throw bug("a write runs past the end of a buffer");
    if (this.mapped) {
      this.mapped.set(bytes, offset);
      return;
    }
    const { context } = this.scope;
    upload(context, bytes, (commands, staging) =>
      context.vulkan.call("vkCmdCopyBuffer", commands, staging, this.handle, 1, {
        dstOffset: offset,
        size: bytes.length,
      }),
    );
  }

  read(): Uint8Array {
    if (this.mapped) return this.mapped.slice(0, this.size);
    const { context } = this.scope;
    return download(context, this.size, (commands, staging) =>
      context.vulkan.call("vkCmdCopyBuffer", commands, this.handle, staging, 1, { size: this.size }),
    );
  }

  destroy(): void {
    this.scope.destroy();
  }
}

/** Records a copy from or to a staging buffer. */
type Copy = (commands: Handle, staging: Handle) => void;

export function upload(context: Context, bytes: Uint8Array, copy: Copy): void {
  withStaging(context, bytes.length, (staging, mapped) => {
    mapped.set(bytes);
    context.submit((commands) => copy(commands, staging));
  });
}

export function download(context: Context, size: number, copy: Copy): Uint8Array {
  const bytes = new Uint8Array(size);
  withStaging(context, size, (staging, mapped) => {
    context.submit((commands) => copy(commands, staging));
    bytes.set(mapped);
  });
  return bytes;
}

function withStaging(context: Context, size: number, use: (staging: Handle, mapped: Uint8Array) => void): void {
  if (size === 0) return;
  context.build((scope) => {
    const { buffer, memory } = bindBuffer(scope, size, TRANSFER, VISIBLE, vk.VK_MEMORY_PROPERTY_HOST_CACHED_BIT);
    use(buffer, mapMemory(context, memory, size));
    scope.destroy();
  });
}

function mapMemory({ vulkan, device }: Context, memory: Handle, size: number): Uint8Array {
  const address = vulkan.pack("u64", 0);
  vulkan.call("vkMapMemory", device, memory, 0, size, 0, address);
  return vulkan.view(unpack("u64", address), size);
}

function bindBuffer(
  scope: Scope,
  size: number,
  usage: number,
  required: number,
  preferred: number,
): { buffer: Handle; memory: Handle } {
  const { vulkan, device } = scope.context;
  const buffer = scope.create("vkCreateBuffer", { size, usage });
  const memory = scope.allocate(vulkan.get("vkGetBufferMemoryRequirements", device, buffer), required, preferred);
  vulkan.call("vkBindBufferMemory", device, buffer, memory, 0);
  return { buffer, memory };
}
