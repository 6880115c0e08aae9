import type { ImageDescription, ImageDimension, ImageView } from "../../jobs/descriptions.js";
import { checkImage, formatInfo, imageBytes, isDepthFormat, layerCount, levelsOf } from "../../jobs/image-layout.js";
import { badInput, unsupported } from "../../support/errors.js";
import type { DeviceImage } from "../device.js";
import * as vk from "./abi.js";
import type { Handle } from "./binding.js";
import { download, upload } from "./buffer.js";
import type { Scope } from "./context.js";
import type { Input } from "./structs.js";

/** Every use accepts this layout. Images leave it only while they are copied. */
export const LAYOUT = vk.VK_IMAGE_LAYOUT_GENERAL;
const SOURCE = vk.VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL;
const DESTINATION = vk.VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL;

const TYPES: Record<ImageDimension, readonly [image: number, view: number]> = {
  "1d": [vk.VK_IMAGE_TYPE_1D, vk.VK_IMAGE_VIEW_TYPE_1D],
  "2d": [vk.VK_IMAGE_TYPE_2D, vk.VK_IMAGE_VIEW_TYPE_2D],
  "3d": [vk.VK_IMAGE_TYPE_3D, vk.VK_IMAGE_VIEW_TYPE_3D],
  cube: [vk.VK_IMAGE_TYPE_2D, vk.VK_IMAGE_VIEW_TYPE_CUBE],
  "1d-array": [vk.VK_IMAGE_TYPE_1D, vk.VK_IMAGE_VIEW_TYPE_1D_ARRAY],
  "2d-array": [vk.VK_IMAGE_TYPE_2D, vk.VK_IMAGE_VIEW_TYPE_2D_ARRAY],
  "cube-array": [vk.VK_IMAGE_TYPE_2D, vk.VK_IMAGE_VIEW_TYPE_CUBE_ARRAY],
};

/** Each use of an image: the feature that its format needs, and its usage bit. */
const USES = {
  sampling: [vk.VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT, vk.VK_IMAGE_USAGE_SAMPLED_BIT],
  storage: [vk.VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT, vk.VK_IMAGE_USAGE_STORAGE_BIT],
  "colour targets": [vk.VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BIT, vk.VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT],
  "depth targets": [vk.VK_FORMAT_FEATURE_DEPTH_STENCIL_ATTACHMENT_BIT, vk.VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT],
} as const;
export type ImageUse = keyof typeof USES;

/** In the order of VkComponentSwizzle, after its identity. */
const SWIZZLES = " 01rgba";

export class VulkanImage implements DeviceImage {
  readonly handle: Handle;
  readonly format: number;
  private readonly usage: number;
  private readonly aspectMask: number;

  constructor(
    private readonly scope: Scope,
    readonly description: ImageDescription,
  ) {
    checkImage(description);
    const { vulkan, device } = scope.context;
    const { dimension, format, size, levels = 1, samples = 1 } = description;
    if (format.includes("S8_")) throw unsupported(`${format} has stencil bits`, { advice: "Use D32_SFLOAT." });
    this.format = formatInfo(format).value;
    this.aspectMask = isDepthFormat(format) ? vk.VK_IMAGE_ASPECT_DEPTH_BIT : vk.VK_IMAGE_ASPECT_COLOR_BIT;
    // A view in another format may be stored to, even where the image's own format cannot be.
    const { blockWidth, blockBytes } = formatInfo(format);
    const viewable = !isDepthFormat(format) && samples === 1 && blockWidth === 1 && 16 % blockBytes === 0;
    const mutable = viewable ? vk.VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT | vk.VK_IMAGE_CREATE_EXTENDED_USAGE_BIT : 0;
    // A sampler may have compressed texels read with another gamma.
    const regamma = blockWidth > 1 ? vk.VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT : 0;
    this.usage = this.possibleUsage() | (viewable ? vk.VK_IMAGE_USAGE_STORAGE_BIT : 0);
    this.handle = scope.create("vkCreateImage", {
      flags: mutable | regamma | (dimension.startsWith("cube") ? vk.VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT : 0),
      imageType: TYPES[dimension][0],
      format: this.format,
      extent: extentOf(size),
      mipLevels: levels,
      arrayLayers: layerCount(description),
      samples,
      usage: this.usage | vk.VK_IMAGE_USAGE_TRANSFER_SRC_BIT | vk.VK_IMAGE_USAGE_TRANSFER_DST_BIT,
    });
    const needs = vulkan.get("vkGetImageMemoryRequirements", device, this.handle);
    const memory = scope.allocate(needs, 0, vk.VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    vulkan.call("vkBindImageMemory", device, this.handle, memory, 0);
    scope.context.submit((commands) => this.initialise(commands));
    if (blockWidth > 1) this.write(new Uint8Array(imageBytes(description)));
  }

  write(texels: Uint8Array): void {
    const { description } = this;
    if ((description.samples ?? 1) > 1) {
      throw unsupported("a multisampled image cannot be given texels", { advice: "Clear it, or draw to it." });
    }
    if (texels.length !== imageBytes(description)) {
      throw badInput(`the image takes ${imageBytes(description)} bytes, not ${texels.length}`);
    }
    const { context } = this.scope;
    const regions = this.copyRegions();
    upload(context, texels, (commands, staging) =>
      this.inLayout(commands, DESTINATION, () =>
        context.vulkan.call(
          "vkCmdCopyBufferToImage",
          commands,
          staging,
          this.handle,
          DESTINATION,
          regions.length,
          regions,
        ),
      ),
    );
  }

  /** A multisampled image gives the mean of each texel's samples. */
  read(): Uint8Array {
    if ((this.description.samples ?? 1) > 1) return this.readResolved();
    const { context } = this.scope;
    const regions = this.copyRegions();
    return download(context, imageBytes(this.description), (commands, staging) =>
      this.inLayout(commands, SOURCE, () =>
        context.vulkan.call("vkCmdCopyImageToBuffer", commands, this.handle, SOURCE, staging, regions.length, regions),
      ),
    );
  }

  /** A view that lives as long as `scope`. Only sampling is swizzled. */
  view(scope: Scope, use: ImageUse, view: ImageView = {}): Handle {
    const { description } = this;
    const format = view.format ?? description.format;
    const [feature, usage] = USES[use];
    if (!(this.usage & usage && scope.context.formatFeatures(format).optimalTilingFeatures & feature))
      throw scope.context.lacks(`${format} for ${use}`);
    if (formatInfo(format).blockBytes !== formatInfo(description.format).blockBytes) {
      throw badInput(`an image of ${description.format} is used as one of ${format}, whose texels have another size`);
    }
    const swizzle = use === "sampling" ? (view.swizzle ?? description.swizzle ?? "rgba") : "rgba";
    const [r, g, b, a] = [...swizzle].map((channel) => SWIZZLES.indexOf(channel));
    return scope.create("vkCreateImageView", {
      pNext: scope.context.vulkan.pack("VkImageViewUsageCreateInfo", { usage }),
      image: this.handle,
      viewType: TYPES[view.dimension ?? description.dimension][1],
      format: formatInfo(format).value,
      components: { r, g, b, a },
      subresourceRange: this.range(view),
    });
  }

  destroy(): void {
    this.scope.destroy();
  }

  /** Every use that the device allows an image of this format and shape. */
  private possibleUsage(): number {
    const { context } = this.scope;
    const { vulkan, adapter } = context;
    const { dimension, format, size, samples = 1 } = this.description;
    const offered = context.formatFeatures(format).optimalTilingFeatures;
    const fits = (usage: number): boolean => {
      const isMultisampledStorage = samples > 1 && usage === vk.VK_IMAGE_USAGE_STORAGE_BIT;
      if (isMultisampledStorage && !context.enabled.features.has("shaderStorageImageMultisample")) return false;
      const type = TYPES[dimension][0];
      try {
        const most = vulkan.get(
          "vkGetPhysicalDeviceImageFormatProperties",
          adapter.handle,
          this.format,
          type,
          0,
          usage,
          0,
        );
        const { width, height, depth } = most.maxExtent;
        const largeEnough = size[0] <= width && size[1] <= height && size[2] <= depth;
        return (
          largeEnough &&
          layerCount(this.description) <= most.maxArrayLayers &&
          (most.sampleCounts & samples) === samples
        );
      } catch {
        // Failing is this command's way to say no.
        return false;
      }
    };
    const usage = Object.values(USES).reduce(
      (all, [feature, bit]) => (offered & feature && fits(bit) ? all | bit : all),
      0,
    );
    if (usage === 0)
      throw context.lacks(`${dimension} images of ${format} with ${size.join(" x ")} texels and ${samples} samples`);
    return usage;
  }

  private range({ baseLevel = 0, levels, baseLayer = 0, layers }: ImageView = {}): Input<"VkImageSubresourceRange"> {
    return {
      aspectMask: this.aspectMask,
      baseMipLevel: baseLevel,
      levelCount: levels ?? (this.description.levels ?? 1) - baseLevel,
      baseArrayLayer: baseLayer,
      layerCount: layers ?? layerCount(this.description) - baseLayer,
    };
  }

  /** Gives the image its layout and, unless it is compressed, zeros. */
  private initialise(commands: Handle): void {
    const { vulkan } = this.scope.context;
    this.transition(commands, vk.VK_IMAGE_LAYOUT_UNDEFINED, DESTINATION);
    const { format } = this.description;
    const clear = isDepthFormat(format) ? "vkCmdClearDepthStencilImage" : "vkCmdClearColorImage";
    if (formatInfo(format).blockWidth === 1)
      vulkan.call(clear, commands, this.handle, DESTINATION, {}, 1, this.range());
    this.transition(commands, DESTINATION, LAYOUT);
  }

  private inLayout(commands: Handle, layout: number, record: () => void): void {
    this.transition(commands, LAYOUT, layout);
    record();
    this.transition(commands, layout, LAYOUT);
  }

  private transition(commands: Handle, oldLayout: number, newLayout: number): void {
    const stages = vk.VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    const barrier = {
      oldLayout,
      newLayout,
      image: this.handle,
      srcAccessMask: vk.VK_ACCESS_MEMORY_WRITE_BIT,
      dstAccessMask: vk.VK_ACCESS_MEMORY_READ_BIT | vk.VK_ACCESS_MEMORY_WRITE_BIT,
      subresourceRange: this.range(),
    };
    this.scope.context.vulkan.call("vkCmdPipelineBarrier", commands, stages, stages, 0, 0, null, 0, null, 1, barrier);
  }

  private layersOf(mipLevel: number): Input<"VkImageSubresourceLayers"> {
    return { aspectMask: this.aspectMask, mipLevel, layerCount: layerCount(this.description) };
  }

  private copyRegions(): Input<"VkBufferImageCopy">[] {
    return levelsOf(this.description).map(({ offset, size }, level) => ({
      bufferOffset: offset,
      imageSubresource: this.layersOf(level),
      imageExtent: extentOf(size),
    }));
  }

  private readResolved(): Uint8Array {
    const { context } = this.scope;
    if (isDepthFormat(this.description.format)) throw unsupported("multisampled depth cannot be saved");
    return context.build((scope) => {
      const resolved = new VulkanImage(scope, { ...this.description, samples: 1 });
      const layers = this.layersOf(0);
      const region = { srcSubresource: layers, dstSubresource: layers, extent: extentOf(this.description.size) };
      context.submit((commands) => {
        const resolve = () =>
          context.vulkan.call(
            "vkCmdResolveImage",
            commands,
            this.handle,
            SOURCE,
            resolved.handle,
            DESTINATION,
            1,
            region,
          );
        this.inLayout(commands, SOURCE, () => resolved.inLayout(commands, DESTINATION, resolve));
      });
      const texels = resolved.read();
      resolved.destroy();
      return texels;
    });
  }
}

function extentOf([width, height, depth]: ImageDescription["size"]): Input<"VkExtent3D"> {
  return { width, height, depth };
}
