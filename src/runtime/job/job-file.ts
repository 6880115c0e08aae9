/** Reads a job file, with all that it names, and says what to save where. */
import { dirname } from "node:path";
import type { Content } from "../../formats/fields.js";
import { conform, parseJson } from "../../formats/json.js";
import { checkJobBytes, contentReader, type ReadContent, readBanks, stateFromFile } from "../../formats/state-file.js";
import type { MachineState } from "../../guests/state.js";
import { imageBytes } from "../../jobs/image-layout.js";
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
  JobTarget,
} from "../../jobs/job.js";
import { descriptionOf } from "../../jobs/job.js";
import { badInput, blaming } from "../../support/errors.js";
import { ConfinedFolder } from "../confined-folder.js";
import { readFile, statOf } from "../files.js";
import { findShaderFiles, readStateFile } from "../shader-files.js";
import { imageFile, readImage } from "./image-files.js";
import { type ImageFields, type JobFile, jobSchema } from "./job-schema.js";

type Listed<Key extends keyof JobFile> = NonNullable<JobFile[Key]> extends (infer Item)[] ? Item : never;

export interface LoadedJob {
  job: Job;
  /** The files that the job saves, by path, given what its data hold after the run. */
  outputs(contents: ReadonlyMap<JobData, Uint8Array>): [path: string, bytes: Uint8Array][];
}

/** `allowed` are folders beside its own that the job may reach. The path `-` is standard input. */
export function readJobFile(path: string, allowed: readonly string[] = []): LoadedJob {
  return blaming(path, () => {
    const file = conform(jobSchema, parseJson(readFile(path === "-" ? 0 : path)), "the job");
    const reader = new JobReader(dirname(path), allowed);
    return {
      job: reader.job(file),
      outputs: (contents) =>
        [...reader.saves].map(([target, { data, encode }]) => [target, encode(contents.get(data)!)]),
    };
  });
}

class JobReader {
  readonly saves = new Map<string, { data: JobData; encode(bytes: Uint8Array): Uint8Array }>();
  private readonly folder: ConfinedFolder;
  private readonly read: ReadContent;
  private imageTotal = 0;

  constructor(
    private readonly home: string,
    private readonly allowed: readonly string[],
  ) {
    this.folder = new ConfinedFolder(home, allowed);
    this.read = contentReader((path, limit) => this.folder.read(path, limit));
  }

  job(file: JobFile): Job {
    const { shader, entry, state, groups, threads, workgroupSize, globalOffset, dimensions, samplers } = file;
    if (file.shaders && (entry !== undefined || state))
      throw badInput('"entry" and "state" go with each of the "shaders"');
    const stages = file.shaders ?? [{ shader: shader!, entry, state }];
    // What a state gives the compiler to read is there for the run as well.
    const regions: Listed<"memory">[] = [
      ...(file.memory ?? []),
      ...stages.flatMap((stage) => stage.state?.memory ?? []),
    ];
    return {
      shaders: stages.map((stage) => this.shader(stage)),
      groups,
      threads,
      workgroupSize,
      globalOffset,
      dimensions,
      samplers,
      resident: file.resident,
      draw: file.draw && this.draw(file.draw),
      args: file.args?.map((argument) => this.argument(argument)),
      memory: regions.map((region) => this.buffer(region, { address: region.address })),
      constantBuffers: file.constantBuffers && readBanks(file.constantBuffers, this.read),
      images: file.images?.map((image) => this.image(image, { address: image.address, slot: image.slot })),
      bindings: file.bindings && this.bindings(file.bindings),
      pushConstants: file.pushConstants && this.read(file.pushConstants),
    };
  }

  private shader({ shader, entry, state, constantBuffers }: Listed<"shaders">): JobShader {
    const paths = findShaderFiles(this.folder.locate(shader));
    return {
      code: this.folder.read(paths.code),
      name: paths.code,
      ps5Header: paths.ps5Header === undefined ? undefined : this.folder.read(paths.ps5Header),
      entry,
      state: state ? stateFromFile({ ...state, memory: undefined }, this.read) : this.stateBeside(paths.state),
      constantBuffers: constantBuffers && readBanks(constantBuffers, this.read),
    };
  }

  private stateBeside(path: string | undefined): MachineState | undefined {
    return path === undefined ? undefined : readStateFile(this.folder.locate(path), [this.home, ...this.allowed]);
  }

  private argument({ localBytes, image, sampler, ...bytes }: Listed<"args">): JobArgument {
    if (bytes.save !== undefined && (localBytes !== undefined || image || sampler)) {
      throw badInput('only a buffer argument takes "save"', { advice: "An image has its own, beside its size." });
    }
    if (localBytes !== undefined) return { localBytes };
    if (image) return { image: this.image(image, {}) };
    if (sampler) return { sampler };
    const isBuffer = bytes.file !== undefined || bytes.save !== undefined;
    return this.buffer(bytes, { kind: isBuffer ? "buffer" : bytes.hex ? "value" : undefined } as const);
  }

  private bindings(listed: readonly Listed<"bindings">[]): JobBinding[] {
    const bindings = new Map<string, JobBinding & { descriptors: JobDescriptor[] }>();
    for (const { set = 0, binding, ...descriptor } of listed) {
      const key = `${set} ${binding}`;
      if (!bindings.has(key)) bindings.set(key, { set, binding, descriptors: [] });
      bindings.get(key)!.descriptors.push(this.descriptor(descriptor, binding));
    }
    return [...bindings.values()];
  }

  private descriptor(fields: Omit<Listed<"bindings">, "binding">, binding: number): JobDescriptor {
    const { storageBuffer, uniformBuffer, storageImage, image, sampler } = fields;
    if (image) return { image: this.image(image, {}), sampler };
    if (sampler && !storageBuffer && !uniformBuffer && !storageImage) return { sampler };
    if (storageBuffer && !sampler) return { storageBuffer: this.buffer(storageBuffer, {}) };
    if (uniformBuffer && !sampler) return { uniformBuffer: this.buffer(uniformBuffer, {}) };
    if (storageImage && !sampler) return { storageImage: this.image(storageImage, {}) };
    throw badInput(`binding ${binding} needs one buffer, image or sampler, or an image with a sampler`);
  }

  private draw({ attributes, indices, targets, depth, ...state }: NonNullable<JobFile["draw"]>): JobDraw {
    const target = (fields: (typeof targets)[number], format?: string): JobTarget =>
      this.image(fields, { clear: fields.clear }, format);
    return {
      ...state,
      attributes: attributes?.map((fields) => {
        const { location, format, offset, stride, perInstance } = fields;
        return { location, format, offset, stride, perInstance, bytes: this.read(fields) };
      }),
      indices: indices && { bits: indices.bits, bytes: this.read(indices) },
      targets: targets.map((fields) => target(fields)),
      depth: depth && target(depth, "D32_SFLOAT"),
    };
  }

  private buffer<More>(fields: Content & { save?: string }, more: More): JobBuffer & More {
    const data = { bytes: this.read(fields), ...more };
    if (fields.save !== undefined) this.save(fields.save, data, (bytes) => bytes);
    return data;
  }

  private image<More>(fields: ImageFields, more: More, defaultFormat?: string): JobImage & More {
    const image = { ...readImage(fields, this.read, defaultFormat), ...more };
    this.imageTotal += imageBytes(descriptionOf(image));
    checkJobBytes(this.imageTotal);
    for (const path of [fields.save ?? []].flat()) this.save(path, image, (texels) => imageFile(image, texels, path));
    return image;
  }

  private save(path: string, data: JobData, encode: (bytes: Uint8Array) => Uint8Array): void {
    const target = this.folder.locate(path);
    if (this.saves.has(target))
      throw badInput(`two things are saved to "${path}"`, { advice: "Give each a file of its own." });
    if (statOf(target)?.isFile() === false) throw badInput(`cannot save to "${path}": it is not a regular file`);
    this.saves.set(target, { data, encode });
  }
}
