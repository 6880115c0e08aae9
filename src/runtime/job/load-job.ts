/** Turns a job's checked fields into a job that can run. */

import { type ReadContent, readBanks } from "../../driver/state-file.js";
import type { Content } from "../../formats/fields.js";
import type {
  Job,
  JobArgument,
  JobBinding,
  JobBuffer,
  JobData,
  JobDescriptor,
  JobDraw,
  JobImage,
  JobShader,
} from "../../jobs/job.js";
import { badInput } from "../../support/errors.js";
import type { ImageFields, JobFile } from "./job-schema.js";

type Listed<Key extends keyof JobFile> = NonNullable<JobFile[Key]> extends (infer Item)[] ? Item : never;
export type StageFields = Pick<JobFile, "shader" | "entry" | "state">;
export type Saved = Pick<ImageFields, "save">;

/** Where the bytes of a job come from. */
export interface JobSource {
  read: ReadContent;
  /** Its code and its state, but for the state's memory. */
  shader(stage: StageFields): JobShader;
  image(fields: ImageFields, defaultFormat?: string): JobImage;
  /** Makes a buffer or an image, and notes what is to become of its final contents. */
  keep<Data extends JobData>(fields: Saved, make: () => Data): Data;
}

export function loadJob(file: JobFile, source: JobSource): Job {
  const { $schema, version, shader, entry, state, ...fields } = file;
  if (file.shaders && (entry !== undefined || state))
    throw badInput('"entry" and "state" go with each of the "shaders"');
  const banks = ({ constantBuffers }: Partial<JobFile>) => constantBuffers && readBanks(constantBuffers, source.read);
  // What a state gives the compiler to read is there for the run as well.
  const regions = [file, ...(file.shaders ?? [file]).map(({ state }) => state)].flatMap((each) => each?.memory ?? []);
  return {
    ...fields,
    shaders: file.shaders?.map((stage) => ({
      ...source.shader(stage),
      entry: stage.entry,
      constantBuffers: banks(stage),
    })) ?? [{ ...source.shader(file), entry }],
    draw: file.draw && drawOf(source, file.draw),
    args: file.args?.map((argument) => argumentOf(source, argument)),
    memory: regions.map((region) => bufferOf(source, region, { address: region.address })),
    constantBuffers: banks(file),
    images: file.images?.map((image) => imageOf(source, image, { address: image.address, slot: image.slot })),
    bindings: file.bindings && bindingsOf(source, file.bindings),
    pushConstants: file.pushConstants && source.read(file.pushConstants),
  };
}

function argumentOf(source: JobSource, fields: Listed<"args">): JobArgument {
  const { localBytes, image, sampler, file, hex, save } = fields;
  if (save !== undefined && (localBytes !== undefined || image || sampler)) {
    throw badInput('only a buffer argument takes "save"', { advice: "An image has its own, beside its size." });
  }
  if (localBytes !== undefined) return { localBytes };
  if (image) return { image: imageOf(source, image) };
  if (sampler) return { sampler };
  const isBuffer = file !== undefined || save !== undefined;
  return bufferOf(source, fields, { kind: isBuffer ? "buffer" : hex ? "value" : undefined } as const);
}

function bindingsOf(source: JobSource, listed: readonly Listed<"bindings">[]): JobBinding[] {
  const bindings = new Map<string, JobBinding & { descriptors: JobDescriptor[] }>();
  for (const fields of listed) {
    const { set = 0, binding } = fields;
    const key = `${set} ${binding}`;
    if (!bindings.has(key)) bindings.set(key, { set, binding, descriptors: [] });
    bindings.get(key)!.descriptors.push(descriptorOf(source, fields));
  }
  return [...bindings.values()];
}

function descriptorOf(source: JobSource, fields: Listed<"bindings">): JobDescriptor {
  const { binding, storageBuffer, uniformBuffer, storageImage, image, sampler } = fields;
  if (image) return { image: imageOf(source, image), sampler };
  if (sampler && !storageBuffer && !uniformBuffer && !storageImage) return { sampler };
  if (storageBuffer && !sampler) return { storageBuffer: bufferOf(source, storageBuffer) };
  if (uniformBuffer && !sampler) return { uniformBuffer: bufferOf(source, uniformBuffer) };
  if (storageImage && !sampler) return { storageImage: imageOf(source, storageImage) };
  throw badInput(`binding ${binding} needs one buffer, image or sampler, or an image with a sampler`);
}

function drawOf(
  source: JobSource,
  { attributes, indices, targets, depth, feedback, feedbackCounters, ...state }: NonNullable<JobFile["draw"]>,
): JobDraw {
  return {
    ...state,
    attributes: attributes?.map((fields) => {
      const { location, format, offset, stride, perInstance } = fields;
      return { location, format, offset, stride, perInstance, bytes: source.read(fields) };
    }),
    indices: indices && { bits: indices.bits, bytes: source.read(indices) },
    targets: targets.map((target) =>
      imageOf(source, target, { clear: target.clear, blend: target.blend, writeMask: target.writeMask }),
    ),
    feedback: feedback?.map((buffer) => bufferOf(source, buffer)),
    feedbackCounters: feedbackCounters && bufferOf(source, feedbackCounters),
    depth: depth && imageOf(source, depth, { clear: depth.clear }, "D32_SFLOAT"),
  };
}

function bufferOf<More>(source: JobSource, fields: Content & Saved, more = {} as More): JobBuffer & More {
  return source.keep(fields, () => ({ bytes: source.read(fields), ...more }));
}

function imageOf<More>(source: JobSource, fields: ImageFields, more = {} as More, format?: string): JobImage & More {
  return source.keep(fields, () => ({ ...source.image(fields, format), ...more }));
}
