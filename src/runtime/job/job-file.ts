/** Reads a job, from a file or from a program, with all the files that it names, and says what to save where. */
import { dirname } from "node:path";
import { contentReader, type ReadContent, stateFromFile } from "../../driver/state-file.js";
import { conform, parseJson } from "../../formats/json.js";
import type { MachineState } from "../../guests/index.js";
import { imageBytes } from "../../jobs/image-layout.js";
import { checkJobBytes, descriptionOf, type Job, type JobData, type JobImage, type JobShader } from "../../jobs/job.js";
import { badInput, blaming } from "../../support/errors.js";
import { ConfinedFolder } from "../confined-folder.js";
import { readFile, statOf } from "../files.js";
import { findShaderFiles, folderAround, readStateFile, shaderSizeLimit } from "../shader-files.js";
import { imageFile, readImage } from "./image-files.js";
import { bytesIn } from "./in-memory.js";
import { type ImageFields, jobSchema } from "./job-schema.js";
import { type JobSource, loadJob, type Saved, type StageFields } from "./load-job.js";

export interface LoadedJob {
  job: Job;
  /** The files that the job saves, by path, given what its data hold after the run. */
  outputs(contents: ReadonlyMap<object, Uint8Array>): [path: string, bytes: Uint8Array][];
}

/** `allowed` are folders beside its own that the job may reach. The path `-` is standard input. */
export function readJobFile(path: string, allowed: readonly string[] = []): LoadedJob {
  return blaming(path, () => {
    const file = conform(jobSchema, parseJson(readFile(path === "-" ? 0 : path)), "the job");
    const files = new JobFiles(dirname(path), allowed);
    return { job: loadJob(file, files), outputs: (contents) => files.outputs(contents) };
  });
}

export class JobFiles implements JobSource {
  /** For a program's job, its own object for each checked one. */
  readonly own = new Map<object, object>();
  /** Each buffer and image, by the object that describes it. */
  readonly data = new Map<object, JobData | JobImage>();
  readonly read: ReadContent;
  private readonly saves = new Map<string, { data: JobData | JobImage; path: string }>();
  private readonly folder: ConfinedFolder;
  private imageTotal = 0;

  constructor(
    private readonly home: string,
    private readonly allowed: readonly string[],
  ) {
    this.folder = new ConfinedFolder(home, allowed);
    const read = contentReader((path, limit) => this.folder.read(path, limit));
    this.read = (content) => bytesIn(this.own.get(content)) ?? read(content);
  }

  shader(stage: StageFields): JobShader {
    const given: Partial<JobShader> & { shader?: string | Uint8Array } = this.own.get(stage) ?? stage;
    const callbacks = Object.entries(given.state ?? {}).filter(([, value]) => typeof value === "function");
    const state = stage.state && {
      ...Object.fromEntries(callbacks),
      ...stateFromFile({ ...stage.state, memory: undefined }, this.read),
    };
    const code = given.code ?? given.shader!;
    if (typeof code !== "string")
      return { code, name: given.name, ps5Header: given.ps5Header, folder: given.folder, state };
    const paths = findShaderFiles(this.folder.locate(code));
    return {
      code: this.folder.read(paths.code, shaderSizeLimit(paths.code)),
      folder: folderAround(paths.code, (path, limit) => this.folder.read(path, limit)),
      name: paths.code,
      ps5Header: paths.ps5Header === undefined ? undefined : this.folder.read(paths.ps5Header),
      state: state ?? this.stateBeside(paths.state),
    };
  }

  image(fields: ImageFields, defaultFormat?: string): JobImage {
    const image = readImage(fields, this.read, defaultFormat);
    this.imageTotal += imageBytes(descriptionOf(image));
    checkJobBytes(this.imageTotal);
    return image;
  }

  /** An object that a program lists twice is one buffer or image. */
  keep<Data extends JobData>(fields: Saved, make: () => Data): Data {
    const key = this.own.get(fields) ?? fields;
    if (this.data.has(key)) return this.data.get(key) as Data;
    const data = make();
    this.data.set(key, data);
    for (const path of [fields.save ?? []].flat()) this.save(path, data);
    return data;
  }

  outputs(contents: ReadonlyMap<object, Uint8Array>): ReturnType<LoadedJob["outputs"]> {
    return [...this.saves].map(([target, { data, path }]) => {
      const bytes = contents.get(data)!;
      return [target, "format" in data ? imageFile(data, bytes, path) : bytes];
    });
  }

  private stateBeside(path: string | undefined): MachineState | undefined {
    return path === undefined ? undefined : readStateFile(this.folder.locate(path), [this.home, ...this.allowed]);
  }

  private save(path: string, data: JobData): void {
    const target = this.folder.locate(path);
    if (this.saves.has(target))
      throw badInput(`two things are saved to "${path}"`, { advice: "Give each a file of its own." });
    if (statOf(target)?.isFile() === false) throw badInput(`cannot save to "${path}": it is not a regular file`);
    this.saves.set(target, { data, path });
  }
}
