/** Stands in for Maxwell's drivers when a job runs: a handle names a slot of the job's images, and one of its samplers. */
import type { ImageResource } from "../../../host/reflection.js";
import type { ResolvedImage, ResolvedSampler } from "../../../host/resolve.js";
import type { SamplerDescription } from "../../../jobs/descriptions.js";
import { formatInfo } from "../../../jobs/image-layout.js";
import { fitsShape, type Job, type JobImage } from "../../../jobs/job.js";
import { hex } from "../../../support/bytes.js";
import { badInput } from "../../../support/errors.js";
import type { Launcher } from "../../launcher.js";
import { splitHandle } from "../descriptors/headers.js";
import type { MaxwellState } from "../state.js";
import { poolsOf } from "./pools.js";
import { drawState } from "./state.js";

export const LAUNCHER: Launcher<MaxwellState> = {
  launch(job, shaders) {
    const states = shaders.map(({ entry }) => entry.state);
    const ofDraw = drawState(job, states);
    const pools = poolsOf(job);
    for (const { entry } of shaders) {
      entry.state = { ...ofDraw, ...entry.state };
      entry.state.texturePool ??= pools.state.texturePool;
      entry.state.samplerPool ??= pools.state.samplerPool;
    }
    return {
      regions: pools.regions,
      images(binding) {
        const part = binding.resource.converted && { swizzle: "rgba" };
        return imagesOf(binding, job).map((image) => image && { image, ...(part && { part }) });
      },
      samplers: (binding) => samplersOf(binding, job),
    };
  },
};

function imagesOf({ resource, type, elements }: ResolvedImage, { images }: Job): (JobImage | undefined)[] {
  // An array holds images of every shape, and the shader reaches only those of this one.
  const ifFitting = (image?: JobImage) =>
    image && fitsShape(image, resource.shape) && fitsView(image, resource) ? image : undefined;
  if (resource.source.kind === "pool") return pool(resource, images).map(ifFitting);
  return elements.map(({ words: [handle] }) => {
    if (handle === undefined) return undefined;
    const image = inSlot(images, splitHandle(handle).texture);
    // nouveau's code holds a flat and a deep access to each flat storage image, and runs the one that fits.
    const eitherShape =
      type === "storage-image" && image && /^[23]d$/.test(resource.shape) && /^[23]d$/.test(image.dimension);
    return resource.array || eitherShape ? ifFitting(image) : checked(image, resource, handle);
  });
}

/** A view of a buffer may have texels of any size. */
function fitsView({ format, dimension }: JobImage, resource: ImageResource): boolean {
  if (!resource.reinterpreted || dimension === "buffer") return true;
  return formatInfo(format).blockBytes === formatInfo(resource.format!).blockBytes;
}

function checked(image: JobImage | undefined, resource: ImageResource, handle: number): JobImage {
  const subject = `${resource.name}, a ${resource.type} with the handle ${hex(handle)},`;
  if (!image)
    throw badInput(`${subject} is not among the job's images`, { advice: "Add it to `images`, with its slot." });
  if (!fitsView(image, resource)) {
    throw badInput(`${subject} is seen as ${resource.format}, and is given a ${image.format} image`, {
      advice: "Give it a format whose texels are as large as its header says.",
    });
  }
  if (fitsShape(image, resource.shape)) return image;
  throw badInput(`${subject} is given a ${image.dimension} image`, { advice: "Correct its dimension or its slot." });
}

function samplersOf({ resource, elements }: ResolvedSampler, { samplers }: Job): (SamplerDescription | undefined)[] {
  if (resource.source.kind === "pool") return pool(resource, samplers);
  return elements.map(({ words: [handle] }) => {
    if (handle === undefined) return undefined;
    const slot = splitHandle(handle).sampler;
    const sampler = inSlot(samplers, slot);
    if (sampler || resource.array || !samplers) return sampler;
    throw badInput(`${resource.name} has the handle ${hex(handle)}, and the job has no sampler in slot ${slot}`, {
      advice: "Add it to `samplers`.",
    });
  });
}

function inSlot<Item extends { slot?: number }>(listed: readonly Item[] | undefined, slot: number): Item | undefined {
  return listed?.find((item) => item.slot === slot);
}

function pool<Item extends { slot?: number }>({ array }: { array?: [number] }, listed?: readonly Item[]) {
  return Array.from({ length: array?.[0] ?? 1 }, (_, slot) => inSlot(listed, slot));
}
