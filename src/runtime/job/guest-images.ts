/** Finds the images and samplers that a guest's descriptors and handles stand for. */

import { checkJobBytes } from "../../driver/state-file.js";
import type { GuestMemory, Region } from "../../formats/memory.js";
import { splitHandle } from "../../guests/maxwell/descriptors/headers.js";
import type { DecodedImage } from "../../host/descriptors.js";
import type { ImageResource, ImageShape } from "../../host/reflection.js";
import type { ResolvedImage, ResolvedSampler } from "../../host/resolve.js";
import type { ImageDescription, ImageDimension, ImageView, SamplerDescription } from "../../jobs/descriptions.js";
import { imageBytes, layerCount } from "../../jobs/image-layout.js";
import { descriptionOf, type Job, type JobImage } from "../../jobs/job.js";
import { hex } from "../../support/bytes.js";
import { badInput, unsupported } from "../../support/errors.js";
import type { Descriptor } from "../device.js";
import type { DeviceData } from "./device-data.js";

/** Only depth formats can be compared with. These hold the same bits. */
const DEPTH_FORMATS: Record<string, string> = { R32_SFLOAT: "D32_SFLOAT", R16_UNORM: "D16_UNORM" };
const BLANK_FORMATS = { float: "R32_SFLOAT", uint: "R32_UINT", sint: "R32_SINT" };

export class GuestImages {
  /** Images that were read from guest memory, and stand-ins for null descriptors, by what they were made from. */
  private readonly made = new Map<string, JobImage>();
  /** Those that a shader may write, with their addresses. */
  private readonly writable = new Map<JobImage, number>();

  constructor(
    private readonly data: DeviceData,
    private readonly job: Job,
    private readonly memory: GuestMemory,
    private readonly byAddress: ReadonlyMap<number, JobImage>,
  ) {}

  images({ resource, type, elements }: ResolvedImage): Descriptor[] {
    const storage = type === "storage-image";
    const viewOf = (guest?: DecodedImage): ImageView => shaderView(resource, storage, guest);
    const blank = this.data.imageDescriptor(this.blank(resource), storage, { ...viewOf(), baseLevel: 0 });
    const whole = (image: JobImage | undefined): Descriptor =>
      image ? this.data.imageDescriptor(image, storage, viewOf()) : blank;
    const inSlot = (slot: number): JobImage | undefined => this.job.images?.find((image) => image.slot === slot);
    // An array holds images of every shape, and the shader reaches only those of this one.
    const ifFitting = (image: JobImage | undefined): Descriptor =>
      whole(image && fits(image, resource) ? image : undefined);
    if (resource.source.kind === "pool") return slots(resource).map((slot) => ifFitting(inSlot(slot)));
    return elements.map(({ words, decoded }) => {
      if (words.length === 1) {
        const image = inSlot(splitHandle(words[0]!).texture);
        // nouveau's code holds a flat and a deep access to each flat storage image, and runs the one that fits.
        const eitherShape =
          storage && image !== undefined && /^[23]d$/.test(resource.shape) && /^[23]d$/.test(image.dimension);
        return resource.array || eitherShape ? ifFitting(image) : whole(this.checked(image, resource, words[0]!));
      }
      const image = decoded && this.imageAt(decoded, resource, storage);
      return image ? this.data.imageDescriptor(image, storage, viewOf(decoded)) : blank;
    });
  }

  samplers({ resource, elements }: ResolvedSampler): Descriptor[] {
    const inSlot = (slot: number): SamplerDescription | undefined => this.job.samplers?.find((s) => s.slot === slot);
    // The instruction decides whether depths are compared, and the sampler only how.
    const descriptor = (sampler: SamplerDescription = {}): Descriptor => ({
      kind: "sampler",
      sampler: { ...sampler, compare: resource.comparison ? (sampler.compare ?? "less-equal") : undefined },
    });
    if (resource.source.kind === "pool") return slots(resource).map((slot) => descriptor(inSlot(slot)));
    return elements.map(({ words, decoded }) => {
      if (words.length !== 1) return descriptor(decoded);
      const slot = splitHandle(words[0]!).sampler;
      if (inSlot(slot) || resource.array || !this.job.samplers) return descriptor(inSlot(slot));
      throw badInput(`${resource.name} has the handle ${hex(words[0]!)}, and the job has no sampler in slot ${slot}`, {
        advice: "Add it to `samplers`.",
      });
    });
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

  private checked(image: JobImage | undefined, resource: ImageResource, handle: number): JobImage {
    const subject = `${resource.name}, a ${resource.type} with the handle ${hex(handle)},`;
    if (!image)
      throw badInput(`${subject} is not among the job's images`, { advice: "Add it to `images`, with its slot." });
    if (fits(image, resource)) return image;
    throw badInput(`${subject} is given a ${image.dimension} image`, { advice: "Correct its dimension or its slot." });
  }

  /** Undefined for a table's slot whose texels the job lacks, which the shader may never reach. */
  private imageAt(guest: DecodedImage, resource: ImageResource, storage: boolean): JobImage | undefined {
    const listed = this.byAddress.get(guest.address);
    const description = describe(guest, resource);
    if (listed) {
      if (covers(listed, description, resource)) return listed;
      if (resource.array) return undefined;
      throw badInput(
        `the job's image at ${hex(guest.address)} lacks the shape, levels or layers that ${resource.name} needs`,
        {
          advice: "Make it agree with its descriptor.",
        },
      );
    }
    const key = JSON.stringify([guest.address, description]);
    const image = this.made.get(key) ?? this.fromMemory(guest, description, resource);
    if (!image) return undefined;
    this.made.set(key, image);
    if (storage && !resource.readonly) this.writable.set(image, guest.address);
    return image;
  }

  private fromMemory(
    guest: DecodedImage,
    description: ImageDescription,
    resource: ImageResource,
  ): JobImage | undefined {
    const length = imageBytes(description);
    const bytes = this.memory.read(guest.address, length);
    if (!bytes && resource.array) return undefined;
    checkJobBytes(length);
    if (!bytes) {
      throw badInput(`the ${length} bytes of ${resource.name} at ${hex(guest.address)} lie outside the given memory`, {
        advice: "Add them to `memory`, or list the image in `images`.",
      });
    }
    if (guest.tiling === 0) return { ...description, bytes };
    throw unsupported(`${resource.name} at ${hex(guest.address)} is tiled (SW_MODE ${guest.tiling})`, {
      advice: "List it in `images`, with its texels row by row.",
    });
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
    if (!this.made.has(key)) this.made.set(key, image);
    return this.made.get(key)!;
  }
}

function slots({ array }: { array?: [number] }): number[] {
  return Array.from({ length: array?.[0] ?? 1 }, (_, slot) => slot);
}

function viewDimension(shape: ImageShape): ImageDimension {
  return shape === "buffer" ? "1d" : (shape.replace("-ms", "") as ImageDimension);
}

/** The part of an image that its descriptor shows, in the shape and format that the shader declares. */
function shaderView(
  { shape, format, depth, level = 0 }: ImageResource,
  storage: boolean,
  guest?: DecodedImage,
): ImageView {
  const dimension = viewDimension(shape);
  const { baseLevel = 0, levels, baseLayer, layers, swizzle } = guest ?? {};
  return {
    dimension,
    format,
    // A Maxwell comparison is swizzled in the shader, since Vulkan gives only its first channel.
    swizzle: depth && !guest ? "rgba" : swizzle,
    baseLayer,
    layers: dimension.endsWith("array") ? layers : dimension === "cube" ? 6 : 1,
    baseLevel: baseLevel + Math.min(level, (levels ?? Infinity) - 1),
    levels: storage ? 1 : levels,
  };
}

/** Whether Vulkan can see the image in the shader's shape. */
function fits({ dimension, samples = 1 }: JobImage, { shape }: ImageResource): boolean {
  const [has, wants] = [dimension.split("-")[0], shape.split("-")[0]];
  return (has === wants || (has === "cube" && wants === "2d")) && samples > 1 === shape.includes("-ms");
}

function covers(image: JobImage, wanted: ImageDescription, resource: ImageResource): boolean {
  const layers = layerCount(descriptionOf(image));
  return fits(image, resource) && layers >= wanted.layers! && (image.levels ?? 1) >= wanted.levels!;
}

/** The hardware lets code see any image in any shape, and Vulkan does not: so the shader's shape decides. */
function describe(guest: DecodedImage, { shape, depth }: ImageResource): ImageDescription {
  const [width, height, slices] = guest.size;
  const family = shape.split("-")[0];
  const common = {
    format: (depth && DEPTH_FORMATS[guest.format]) || guest.format,
    levels: guest.baseLevel + guest.levels,
    layers: guest.baseLayer + guest.layers,
    samples: guest.samples,
  };
  if (family === "3d") return { ...common, dimension: "3d", size: [width, height, slices], layers: 1 };
  if (family === "1d") return { ...common, dimension: "1d-array", size: [width, 1, 1] };
  const cube = family === "cube" || (guest.shape === "cube" && common.layers % 6 === 0);
  return { ...common, dimension: cube ? "cube-array" : "2d-array", size: [width, height, 1] };
}
