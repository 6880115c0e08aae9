/** Builds a pipeline layout and its descriptor sets from the resources that a dispatch or draw names. */

import { COMPARES, type SamplerDescription, WRAPS } from "../../jobs/descriptions.js";
import { formatInfo } from "../../jobs/image-layout.js";
import { alignUp } from "../../support/bytes.js";
import { badInput } from "../../support/errors.js";
import type { Binding, BufferRange, Descriptor, Resources } from "../device.js";
import * as vk from "./abi.js";
import type { Handle } from "./binding.js";
import { VulkanBuffer } from "./buffer.js";
import type { Context, Scope } from "./context.js";
import { LAYOUT, type VulkanImage } from "./image.js";
import type { Input } from "./structs.js";

export const DESCRIPTOR_TYPES: Record<Descriptor["kind"], number> = {
  "acceleration-structure": vk.VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR,
  sampler: vk.VK_DESCRIPTOR_TYPE_SAMPLER,
  "combined-image-sampler": vk.VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER,
  "sampled-image": vk.VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE,
  "storage-image": vk.VK_DESCRIPTOR_TYPE_STORAGE_IMAGE,
  "uniform-texel-buffer": vk.VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER,
  "storage-texel-buffer": vk.VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER,
  "uniform-buffer": vk.VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER,
  "storage-buffer": vk.VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
};

/** The integer form of each follows it. */
const BORDERS = {
  "transparent-black": vk.VK_BORDER_COLOR_FLOAT_TRANSPARENT_BLACK,
  "opaque-black": vk.VK_BORDER_COLOR_FLOAT_OPAQUE_BLACK,
  "opaque-white": vk.VK_BORDER_COLOR_FLOAT_OPAQUE_WHITE,
};
const LOD_CLAMP_NONE = 1000;
const WHOLE_SIZE = 2n ** 64n - 1n;

/** One descriptor, with the field of VkWriteDescriptorSet that lists its kind. */
type Element =
  | ["pBufferInfo", Input<"VkDescriptorBufferInfo">]
  | ["pImageInfo", Input<"VkDescriptorImageInfo">]
  | ["pTexelBufferView" | "pAccelerationStructures", Handle];

export class BoundResources {
  readonly layout: Handle;
  private readonly sets: Handle[] = [];
  private readonly pushConstants: Uint8Array;
  /** Bindless arrays repeat a few samplers many times, and a device allows only so many. */
  private readonly samplers = new Map<string, Handle>();

  constructor(
    private readonly scope: Scope,
    { bindings, pushConstants = new Uint8Array() }: Resources,
  ) {
    const { context } = scope;
    const { limits } = context.adapter.properties;
    const length = Math.max(0, ...bindings.map(({ set }) => set + 1));
    if (length > limits.maxBoundDescriptorSets) throw context.lacks(`descriptor set ${length - 1}`);
    if (pushConstants.length > limits.maxPushConstantsSize)
      throw context.lacks(`${pushConstants.length} bytes of push constants`);
    // The whole range is always there, so that a shader that reads more than was given reads zeros.
    this.pushConstants = new Uint8Array(limits.maxPushConstantsSize);
    this.pushConstants.set(pushConstants);

    const pSetLayouts = Array.from({ length }, (_, set) => this.setLayout(bindings.filter((b) => b.set === set)));
    this.layout = scope.create("vkCreatePipelineLayout", {
      pSetLayouts,
      pPushConstantRanges: [{ stageFlags: vk.VK_SHADER_STAGE_ALL, size: this.pushConstants.length }],
    });
    if (length === 0) return;
    const descriptorPool = scope.create("vkCreateDescriptorPool", {
      maxSets: length,
      pPoolSizes: bindings.map((binding) => ({ type: typeOf(binding), descriptorCount: binding.descriptors.length })),
    });
    for (const setLayout of pSetLayouts) {
      this.sets.push(
        context.vulkan.get("vkAllocateDescriptorSets", context.device, { descriptorPool, pSetLayouts: [setLayout] }),
      );
    }
    const writes = bindings.map((binding) => this.write(binding));
    context.vulkan.call("vkUpdateDescriptorSets", context.device, writes.length, writes, 0, null);
  }

  /** Records the binding of a pipeline with these resources. */
  bind(commands: Handle, bindPoint: number, pipeline: Handle): void {
    const { vulkan } = this.scope.context;
    const { layout, sets, pushConstants } = this;
    vulkan.call("vkCmdBindPipeline", commands, bindPoint, pipeline);
    if (sets.length > 0)
      vulkan.call("vkCmdBindDescriptorSets", commands, bindPoint, layout, 0, sets.length, sets, 0, null);
    vulkan.call("vkCmdPushConstants", commands, layout, vk.VK_SHADER_STAGE_ALL, 0, pushConstants.length, pushConstants);
  }

  private setLayout(bindings: readonly Binding[]): Handle {
    const repeated = bindings.find((a, i) => bindings.findIndex((b) => b.binding === a.binding) !== i);
    if (repeated) throw badInput(`binding ${repeated.binding} of set ${repeated.set} is given twice`);
    return this.scope.create("vkCreateDescriptorSetLayout", {
      pBindings: bindings.map((binding) => ({
        binding: binding.binding,
        descriptorType: typeOf(binding),
        descriptorCount: binding.descriptors.length,
        stageFlags: vk.VK_SHADER_STAGE_ALL,
      })),
    });
  }

  private write(binding: Binding): Input<"VkWriteDescriptorSet"> {
    // A bindless array is mostly one stand-in, many times over.
    const made = new Map([...new Set(binding.descriptors)].map((descriptor) => [descriptor, this.element(descriptor)]));
    const elements = binding.descriptors.map((descriptor) => made.get(descriptor)!);
    const place = { dstSet: this.sets[binding.set], dstBinding: binding.binding, descriptorType: typeOf(binding) };
    const [field] = elements[0]!;
    const list = { [field]: elements.map(([, element]) => element) };
    if (field !== "pAccelerationStructures") return { ...place, ...list };
    const pNext = this.scope.context.vulkan.pack("VkWriteDescriptorSetAccelerationStructureKHR", list);
    return { ...place, descriptorCount: elements.length, pNext };
  }

  private element(descriptor: Descriptor): Element {
    switch (descriptor.kind) {
      case "storage-buffer":
      case "uniform-buffer":
        return ["pBufferInfo", this.bufferRange(descriptor, descriptor.kind === "uniform-buffer")];
      case "uniform-texel-buffer":
      case "storage-texel-buffer":
        return [
          "pTexelBufferView",
          this.texelView(descriptor, descriptor.format, descriptor.kind === "storage-texel-buffer"),
        ];
      case "acceleration-structure":
        return ["pAccelerationStructures", descriptor.handle];
      case "sampler":
        return ["pImageInfo", { sampler: this.sampler(descriptor.sampler) }];
      default: {
        const use = descriptor.kind === "storage-image" ? "storage" : "sampling";
        const imageView = (descriptor.image as VulkanImage).view(this.scope, use, descriptor.view);
        const sampler = descriptor.kind === "combined-image-sampler" ? this.sampler(descriptor.sampler) : 0;
        return ["pImageInfo", { imageView, sampler, imageLayout: LAYOUT }];
      }
    }
  }

  private bufferRange(
    { buffer, offset = 0, size = buffer.size - offset }: BufferRange,
    uniform: boolean,
  ): Input<"VkDescriptorBufferInfo"> {
    const { context } = this.scope;
    if (size === 0) {
      if (context.enabled.features.has("nullDescriptor")) return { range: WHOLE_SIZE };
      // A range cannot be empty, but this one holds no word, and is no part of the job's memory.
      return { buffer: new VulkanBuffer(this.scope, 0).handle, range: 1 };
    }
    const { maxUniformBufferRange, maxStorageBufferRange } = context.adapter.properties.limits;
    if (!uniform && size > maxStorageBufferRange) throw context.lacks(`storage buffers of ${size} bytes`);
    // No shader can declare more of a uniform buffer than the limit. Allocations are padded to whole vectors.
    const range = uniform ? Math.min(alignUp(size, 16), maxUniformBufferRange) : size;
    return { buffer: (buffer as VulkanBuffer).handle, offset, range };
  }

  private texelView(
    { buffer, offset = 0, size = buffer.size - offset }: BufferRange,
    format: string,
    storage: boolean,
  ): Handle {
    const feature = storage
      ? vk.VK_FORMAT_FEATURE_STORAGE_TEXEL_BUFFER_BIT
      : vk.VK_FORMAT_FEATURE_UNIFORM_TEXEL_BUFFER_BIT;
    const { context } = this.scope;
    if (!(context.formatFeatures(format).bufferFeatures & feature)) throw context.lacks(`${format} for texel buffers`);
    const { value, blockBytes } = formatInfo(format);
    const range = size - (size % blockBytes);
    if (range > 0)
      return this.scope.create("vkCreateBufferView", {
        buffer: (buffer as VulkanBuffer).handle,
        format: value,
        offset,
        range,
      });
    context.require("nullDescriptor", "an empty buffer");
    return 0n;
  }

  private sampler(description: SamplerDescription): Handle {
    const key = JSON.stringify(description);
    const sampler =
      this.samplers.get(key) ?? this.scope.create("vkCreateSampler", samplerInfo(this.scope.context, description));
    this.samplers.set(key, sampler);
    return sampler;
  }
}

function typeOf({ descriptors }: Binding): number {
  return DESCRIPTOR_TYPES[descriptors[0]!.kind];
}

function samplerInfo({ enabled, adapter }: Context, sampler: SamplerDescription): Input<"VkSamplerCreateInfo"> {
  const [addressModeU, addressModeV, addressModeW] = [0, 1, 2].map((axis) =>
    WRAPS.indexOf(sampler.wrap?.[axis] ?? "clamp-to-edge"),
  );
  const maxAnisotropy = Math.min(sampler.maxAnisotropy ?? 1, adapter.properties.limits.maxSamplerAnisotropy);
  // Vulkan wants one plain filter and one level where coordinates count texels.
  const levels = sampler.unnormalized
    ? { minFilter: sampler.magFilter === "linear" }
    : {
        minFilter: sampler.minFilter === "linear",
        mipmapMode: sampler.mipFilter === "linear",
        mipLodBias: sampler.lodBias,
        minLod: sampler.minLod,
        maxLod: sampler.maxLod ?? LOD_CLAMP_NONE,
        anisotropyEnable: maxAnisotropy > 1 && enabled.features.has("samplerAnisotropy"),
        maxAnisotropy,
      };
  return {
    ...levels,
    magFilter: sampler.magFilter === "linear",
    addressModeU,
    addressModeV,
    addressModeW,
    compareEnable: sampler.compare !== undefined,
    compareOp: COMPARES.indexOf(sampler.compare ?? "never"),
    borderColor: BORDERS[sampler.border ?? "transparent-black"] + (sampler.integerBorder ? 1 : 0),
    unnormalizedCoordinates: sampler.unnormalized,
  };
}
