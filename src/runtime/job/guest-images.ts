/** Binds the images and samplers that a guest's launch finds. */

import type { GuestMemory, Region } from "../../formats/memory.js";
import type { Launch } from "../../guests/launcher.js";
import type { DrawValues } from "../../host/draw-values.js";
import type { ImageResource, ImageShape } from "../../host/reflection.js";
import type { ResolvedImage, ResolvedSampler } from "../../host/resolve.js";
import type { ImageDimension, ImageView } from "../../jobs/descriptions.js";
import type { JobImage } from "../../jobs/job.js";
import { badInput, unsupported } from "../../support/errors.js";
import type { Descriptor } from "../device.js";
import type { DeviceData } from "./device-data.js";

const BLANK_FORMATS = { float: "R32_SFLOAT", uint: "R32_UINT", sint: "R32_SINT" };

export class GuestImages {
  /** Stand-ins for null descriptors, by their shape and format. */
  private readonly blanks = new Map<string, JobImage>();
  /** The images from guest memory that a shader may write, with their addresses. */
  private readonly writable = new Map<JobImage, number>();

  constructor(
    private readonly data: DeviceData,
    private readonly memory: GuestMemory,
  ) {}

  images(launch: Launch, binding: ResolvedImage): Descriptor[] {
    const { resource } = binding;
    if (!launch.images) throw unsupported(`jobs cannot give this guest an image, such as ${resource.name}`);
    const storage = binding.type === "storage-image";
    const blank = this.blank(resource);
    return launch.images(binding, this.memory).map((found) => {
      const view = shaderView(resource, storage, found?.part);
      // A table has a binding for each type of texel, and Vulkan lets none of them hold an image of another.
      const isForOther =
        found && resource.array && !view.format && texelTypeIn(found.image.format) !== resource.texelType;
      if (!found || isForOther) return this.data.imageDescriptor(blank, storage, { ...view, baseLevel: 0 });
      if (resource.array && view.format && !resource.reinterpreted && view.format !== found.image.format) {
        const formats = `${view.format} and ${found.image.format}`;
        throw unsupported(`an array of ${formats} images needs shaderStorageImageWithoutFormat, which the host lacks`);
      }
      if (found.address !== undefined && storage && !resource.readonly) this.writable.set(found.image, found.address);
      return this.data.imageDescriptor(found.image, storage, view);
    });
  }

  scaling(launch: Launch, bindings: readonly ResolvedImage[]): DrawValues {
    let [scaledImages, imageScale] = [0, 1];
    for (const binding of bindings) {
      const { name, scaledBit } = binding.resource;
      const scales = launch.images?.(binding, this.memory).map((found) => found?.image.scale ?? 1);
      const scale = scales?.find((each) => each !== 1);
      if (!scale) continue;
      if (scaledBit === undefined) {
        throw unsupported(`${name} cannot be scaled`, {
          advice: "Only 2D images that are not written, and in no table, can.",
        });
      }
      if (scaledImages && scale !== imageScale) throw badInput("a shader's scaled images must have one scale");
      [scaledImages, imageScale] = [(scaledImages | (1 << scaledBit)) >>> 0, scale];
    }
    return { scaledImages, imageScale };
  }

  samplers(launch: Launch, binding: ResolvedSampler): Descriptor[] {
    const { name, comparison } = binding.resource;
    if (!launch.samplers) throw unsupported(`jobs cannot give this guest a sampler, such as ${name}`);
    // The instruction decides whether depths are compared, and the sampler only how.
    return launch.samplers(binding).map((sampler = {}) => ({
      kind: "sampler",
      sampler: { ...sampler, compare: comparison ? (sampler.compare ?? "less-equal") : undefined },
    }));
  }

  /** Copies what shaders wrote to images that lie in guest memory into the final contents of their regions. */
  writeBack(contents: ReadonlyMap<Region, Uint8Array>): void {
    for (const [image, address] of this.writable) {
      const texels = this.data.read(image)!;
      for (const [region, bytes] of contents) {
        const start = Math.max(address, region.address);
        const end = Math.min(address + texels.length, region.address + bytes.length);
        if (start < end) bytes.set(texels.subarray(start - address, end - address), start - region.address);
      }
    }
  }

  /** Reads as zeros, as a null descriptor does. */
  private blank({ shape, texelType, depth, format }: ImageResource): JobImage {
    const image: JobImage = {
      dimension: shape === "buffer" ? shape : viewDimension(shape),
      format: format ?? (depth ? "D32_SFLOAT" : BLANK_FORMATS[texelType]),
      size: [1, 1, 1],
      samples: shape.includes("-ms") ? 4 : 1,
      swizzle: "0000",
    };
    const key = JSON.stringify(image);
    if (!this.blanks.has(key)) this.blanks.set(key, image);
    return this.blanks.get(key)!;
  }
}

function texelTypeIn(format: string): ImageResource["texelType"] {
  return format.includes("_UINT") ? "uint" : format.includes("_SINT") ? "sint" : "float";
}

function viewDimension(shape: ImageShape): ImageDimension {
  return shape === "buffer" ? "1d" : (shape.replace("-ms", "") as ImageDimension);
}

/** The part of an image that its descriptor shows, in the shape and format that the shader declares. */
function shaderView({ shape, format, depth, level = 0 }: ImageResource, storage: boolean, part?: ImageView): ImageView {
  const dimension = viewDimension(shape);
  const { baseLevel = 0, levels, baseLayer, layers, swizzle } = part ?? {};
  return {
    dimension,
    format,
    // Where no descriptor gives a swizzle, the shader swizzles a comparison, since Vulkan gives only its first channel.
    swizzle: depth && !part ? "rgba" : swizzle,
    baseLayer,
    layers: dimension.endsWith("array") ? layers : dimension === "cube" ? 6 : 1,
    baseLevel: baseLevel + Math.min(level, (levels ?? Infinity) - 1),
    levels: storage ? 1 : levels,
  };
}
