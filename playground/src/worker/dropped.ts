/** Finds what goes with each of the files that were dropped together, as the command does on a disk. */
import { pipelineSchema } from "../../../src/driver/pipeline-schema.js";
import { conform, parseJson } from "../../../src/formats/json.js";
import { GUESTS } from "../../../src/guests/index.js";
import { badInput, badUsage, blaming } from "../../../src/support/errors.js";
import { getOrMake } from "../../../src/support/maps.js";
import { isObject, type Json } from "../json.js";
import { baseName, folderOf, resolvePath } from "../paths.js";
import type { NamedBlob, Shader, Source } from "../protocol.js";
import { bytesIn, Siblings } from "./blobs.js";

export const STATE_SUFFIX = ".state.json";

export class Dropped {
  readonly files: ReadonlyMap<string, Blob>;
  private readonly folders = new Map<string, Map<string, Blob>>();
  private readonly siblings = new Map<string, Siblings>();

  constructor(files: readonly NamedBlob[]) {
    this.files = new Map(files.toSorted(([a], [b]) => (a < b ? -1 : 1)));
    for (const [path, blob] of this.files)
      getOrMake(this.folders, folderOf(path), () => new Map()).set(baseName(path), blob);
  }

  siblingsOf(path: string): Siblings {
    const folder = folderOf(path);
    return getOrMake(this.siblings, folder, () => new Siblings(this.folders.get(folder) ?? new Map()));
  }

  json(path: string): Json {
    return blaming(path, () => {
      const json = parseJson(bytesIn(this.files.get(path)!));
      if (!isObject(json)) throw badInput("a state, a job or a pipeline is a JSON object");
      return json;
    });
  }

  /** Loose files come without their folders, so a name alone finds one too. */
  find(from: string, name: string): string | undefined {
    return [resolvePath(from, name), baseName(name)].find((path) => this.files.has(path));
  }

  /** The JSON of the file at `from`, with whole paths for its data. Those files are added to `found`. */
  located<Value>(json: Value, from: string, found: NamedBlob[]): Value {
    return JSON.parse(JSON.stringify(json), (key, value: unknown) => {
      const path = key === "file" && typeof value === "string" ? this.find(from, value) : undefined;
      if (path !== undefined) found.push([path, this.files.get(path)!]);
      return path ?? value;
    });
  }

  private pairOf(path: string, which: "codeOf" | "headerOf"): string | undefined {
    return GUESTS.flatMap(({ bareCode }) => bareCode?.pair?.[which]?.(path) ?? []).find((each) => this.files.has(each));
  }

  isHeader(path: string): boolean {
    return this.pairOf(path, "codeOf") !== undefined || GUESTS.some(({ bareCode }) => bareCode?.pair?.isHeader?.(path));
  }

  /** With its header, and with the state beside it unless one is `given`. */
  shader(path: string, given?: Json, files: NamedBlob[] = []): Shader {
    const name = this.pairOf(path, "codeOf") ?? path;
    const header = this.pairOf(name, "headerOf");
    const beside = name + STATE_SUFFIX;
    const state = given ?? (this.files.has(beside) ? this.located(this.json(beside), beside, files) : {});
    const code = this.files.get(name)!;
    return { name, origin: Math.random(), code, header: this.files.get(header!), state, files };
  }

  /** What a job or a pipeline file at `path` makes. A job may be for the `current` shader. */
  document(path: string, current?: Shader): Source {
    const files: NamedBlob[] = [];
    const json = this.located(this.json(path), path, files);
    const stageOf = ({ shader, state, entry }: Json, fallback?: Shader): Shader => {
      const found = this.find(path, String(shader));
      const given = isObject(state) ? state : undefined;
      const picked = typeof entry === "string" ? { entry } : {};
      if (found !== undefined) return { ...this.shader(found, given, [...files]), ...picked };
      if (fallback === undefined || baseName(fallback.name) !== baseName(String(shader)))
        throw badInput(`it is for ${shader}`, { file: path, advice: "Open the two together." });
      const all = [...fallback.files, ...files];
      return { ...fallback, origin: Math.random(), state: given ?? fallback.state, files: all, ...picked };
    };
    if ("shaders" in json) throw badUsage("the playground runs no draw", { file: path, advice: "Use wavelift run." });
    if ("shader" in json) {
      const shader = stageOf(json, current);
      return { name: shader.name, shaders: [shader], job: json };
    }
    blaming(path, () => conform(pipelineSchema, json, "the pipeline"));
    const shaders = (json.stages as Json[]).map((stage) => {
      const shader = stageOf(stage);
      if (!isObject(stage.constantBuffers)) return shader;
      const constantBuffers = { ...(shader.state.constantBuffers as Json), ...stage.constantBuffers };
      return { ...shader, state: { ...shader.state, constantBuffers } };
    });
    return { name: path, shaders, pipeline: (json.state as Json | undefined) ?? {} };
  }
}
