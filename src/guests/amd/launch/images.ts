/** Finds the image that a descriptor stands for: among those that the job lists, or else in guest memory. */
import type { GuestMemory } from "../../../formats/memory.js";
import type { DecodedImage } from "../../../host/descriptors.js";
import type { ImageResource } from "../../../host/reflection.js";
import type { ImageDescription } from "../../../jobs/descriptions.js";
import { formatInfo, imageBytes, layerCount } from "../../../jobs/image-layout.js";
import { checkJobBytes, descriptionOf, fitsShape, type Job, type JobImage } from "../../../jobs/job.js";
import { hex } from "../../../support/bytes.js";
import { badInput, unsupported } from "../../../support/errors.js";
import type { FoundImage } from "../../launcher.js";

/** Only depth formats can be compared with. These hold the same bits. */
const DEPTH_FORMATS: Record<string, string> = { R32_SFLOAT: "D32_SFLOAT", R16_UNORM: "D16_UNORM" };

export class DescribedImages {
  private readonly listed: ReadonlyMap<number | undefined, JobImage>;
  /** Images that were read from guest memory, by what they were made from. */
  private readonly made = new Map<string, JobImage>();

  constructor({ images = [] }: Job, ofArguments: ReadonlyMap<number, JobImage> = new Map()) {
    this.listed = new Map([...images.map((image) => [image.address, image] as const), ...ofArguments]);
  }

  /** Undefined for a table's slot whose texels the job lacks, which the shader may never reach. */
  find(guest: DecodedImage, resource: ImageResource, memory: GuestMemory): FoundImage | undefined {
    const { address } = guest;
    const listed = this.listed.get(address);
    const description = describe(guest, resource);
    if (listed) {
      if (covers(listed, description, resource)) return { image: this.asBits(listed, guest, resource), part: guest };
      if (resource.array) return undefined;
      throw badInput(
        `the job's image at ${hex(address)} lacks the shape, levels or layers that ${resource.name} needs`,
        { advice: "Make it agree with its descriptor." },
      );
    }
    const key = JSON.stringify([address, description]);
    const image = this.made.get(key) ?? fromMemory(guest, description, resource, memory);
    if (!image) return undefined;
    this.made.set(key, image);
    return { image, part: guest, address };
  }

  /** The device may lack the format of an image that the shader converts. One that is written must stay the job's own. */
  private asBits(listed: JobImage, { address, format }: DecodedImage, resource: ImageResource): JobImage {
    const isAsLarge = formatInfo(listed.format).blockBytes === formatInfo(format).blockBytes;
    if (!resource.converted || resource.readonly !== undefined || !isAsLarge) return listed;
    const key = `${address} ${format}`;
    if (!this.made.has(key)) this.made.set(key, { ...listed, format });
    return this.made.get(key)!;
  }
}

function fromMemory(
  guest: DecodedImage,
  description: ImageDescription,
  resource: ImageResource,
  memory: GuestMemory,
): JobImage | undefined {
  const length = imageBytes(description);
  const bytes = memory.read(guest.address, length);
  if (!bytes && resource.array) return undefined;
  checkJobBytes(length);
  if (!bytes) {
    throw badInput(`the ${length} bytes of ${resource.name} at ${hex(guest.address)} lie outside the given memory`, {
      advice: "Add them to `memory`, or list the image in `images`.",
    });
  }
  const { tiling, pitch, metadata } = guest;
  if (tiling === 0 && pitch === undefined && metadata === undefined) return { ...description, bytes };
  const state = tiling !== 0 ? `tiled (SW_MODE ${tiling})` : pitch ? `padded to ${pitch} texels a row` : "compressed";
  throw unsupported(`${resource.name} at ${hex(guest.address)} is ${state}`, {
    advice: "List it in `images`, with its texels row by row.",
  });
}

function covers(image: JobImage, wanted: ImageDescription, resource: ImageResource): boolean {
  const layers = layerCount(descriptionOf(image));
  return fitsShape(image, resource.shape) && layers >= wanted.layers! && (image.levels ?? 1) >= wanted.levels!;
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
