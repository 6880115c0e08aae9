/** From the fields of a compile frame to those of its result. */
import * as z from "zod/mini";
import { loadShader } from "../../driver/load.js";
import { MOST_SHADERS } from "../../driver/pipeline-schema.js";
import { contentReader, stateFromFile } from "../../driver/state-file.js";
import { type StateFile, stateSchema } from "../../driver/state-schema.js";
import { conform, parseJson } from "../../formats/json.js";
import type { Reflection } from "../../host/reflection.js";
import { hostSchema } from "../../host/schema.js";
import { pipelineStateSchema } from "../../link/state.js";
import { badInput } from "../../support/errors.js";
import { TARGET_NAMES } from "../../targets/index.js";
import { recompile, recompilePipeline } from "../targets.js";
import type { HostState, HostView } from "./host-view.js";
import type { ServeSettings } from "./request.js";

export interface Compiled {
  fields: (Uint8Array | string)[];
  /** Each with the place of the shader whose state it takes. */
  modules: { reflection: Reflection; shader: number; state: HostState }[];
}

const shaderFields = { name: z.string(), entry: z.string(), state: stateSchema() };

const requestSchema = z.partial(
  z.strictObject({
    ...shaderFields,
    host: hostSchema,
    structurizer: z.enum(["auto", "goto", "dispatch"]),
    keepMasks: z.boolean(),
    waveMode: z.enum(["lane", "subgroup", "emulated"]),
    approximateWaves: z.boolean(),
    ignoreLockStep: z.boolean(),
    target: z.enum(TARGET_NAMES),
    debugInfo: z.boolean(),
    inline: z.boolean(),
    exact: z.boolean(),
    verifyEach: z.boolean(),
    askHost: z.boolean(),
    stages: z.array(z.partial(z.strictObject(shaderFields))).check(z.minLength(1), z.maxLength(MOST_SHADERS)),
    pipeline: pipelineStateSchema,
  }),
);

/** What it gives may be run again, once `view` knows more. `commonHost` is the shader cache's, which always asks its host. */
export function compilerOf(
  [json, ...files]: Uint8Array[],
  commonHost: Uint8Array | undefined,
  view: HostView,
  settings: ServeSettings = {},
): () => Compiled {
  if (!json || !files[0]) throw badInput("a compile frame needs two fields: the options and the code");
  const request = json.length === 0 ? {} : conform(requestSchema, parseJson(json), "the request");
  const { state: stateFile, askHost = false, stages, pipeline, ...options } = { ...request, ...settings };
  if (commonHost?.length) options.host = { ...parseCommonHost(commonHost), ...options.host };
  const stateOf = (file: StateFile = {}, shader = 0): HostState =>
    view.stateOf(stateFromFile(file, contentReader()), shader, askHost || commonHost !== undefined);
  if (!stages) {
    const state = { ...stateOf(stateFile), ...(pipeline && { pipeline }) };
    return () => {
      const loaded = loadShader(files[0]!, options.name, { state, ps5Header: files[1] });
      const { code, reflection, stats } = recompile(loaded, options);
      const fields = [code, JSON.stringify(reflection), JSON.stringify(stats)];
      return { fields, modules: [{ reflection, shader: 0, state }] };
    };
  }
  if (stateFile ?? options.name ?? options.entry)
    throw badInput('"state", "name" and "entry" go with each of the "stages"');
  if (files.length < 2 * stages.length - 1)
    throw badInput("each stage needs two fields: its code, and a header or nothing");
  const shaders = stages.map((stage, index) => ({
    ...stage,
    state: stateOf(stage.state, index),
    shader: files[2 * index]!,
    ps5Header: files[2 * index + 1]?.length ? files[2 * index + 1] : undefined,
  }));
  return () => {
    const { stages: compiled, reflection } = recompilePipeline({ stages: shaders, state: pipeline }, options);
    const stats = JSON.stringify(compiled.map((stage) => stage.stats));
    return {
      fields: ["", JSON.stringify(reflection), stats, ...compiled.map(({ code }) => code)],
      modules: reflection.stages.map((stage) => {
        const shader = stage.shaders[0]!;
        return { reflection: stage, shader, state: shaders[shader]!.state };
      }),
    };
  };
}

export function parseCommonHost(json: Uint8Array): z.output<typeof hostSchema> {
  return conform(hostSchema, parseJson(json), "the cache's host");
}
