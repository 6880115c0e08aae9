/** A worker's part of `serve`: from a compile frame's fields to those of its reply. */
import * as z from "zod/mini";
import { loadShader } from "../../driver/load.js";
import { MOST_SHADERS } from "../../driver/pipeline-schema.js";
import { contentReader, stateFromFile } from "../../driver/state-file.js";
import { type StateFile, stateSchema } from "../../driver/state-schema.js";
import { conform, parseJson } from "../../formats/json.js";
import type { MachineState } from "../../guests/index.js";
import { hostSchema } from "../../host/schema.js";
import { pipelineStateSchema } from "../../link/state.js";
import { badInput } from "../../support/errors.js";
import { TARGET_NAMES } from "../../targets/index.js";
import { type Failure, failureOf } from "../failure.js";
import { recompile, recompilePipeline } from "../targets.js";
import type { Ask } from "../worker-pool.js";

type Place = { address: number; length: number } | { bank: number; offset: number; length: number };
/** In a pipeline, `shader` says whose bank it is. */
export type HostRead = Place & { shader?: number };

export type Reply = { fields: (Uint8Array | string)[] } | { failure: Failure };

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
    verifyEach: z.boolean(),
    askHost: z.boolean(),
    stages: z.array(z.partial(z.strictObject(shaderFields))).check(z.minLength(1), z.maxLength(MOST_SHADERS)),
    pipeline: pipelineStateSchema,
  }),
);

export function handleRequest([json, ...files]: Uint8Array[], ask: Ask<HostRead>): Reply {
  try {
    if (!json || !files[0]) throw badInput("a compile frame needs two fields: the options and the code");
    const request = json.length === 0 ? {} : conform(requestSchema, parseJson(json), "the request");
    const { state: stateFile, askHost, stages, pipeline, ...options } = request;
    const stateOf = (file: StateFile = {}, shader?: number): MachineState => {
      const given = stateFromFile(file, contentReader());
      return askHost ? backedByHost(given, (place) => ask({ ...place, shader })) : given;
    };
    if (!stages) {
      const state = { ...stateOf(stateFile), ...(pipeline && { pipeline }) };
      const result = recompile(loadShader(files[0], options.name, { state, ps5Header: files[1] }), options);
      return { fields: [result.code, JSON.stringify(result.reflection), JSON.stringify(result.stats)] };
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
    const result = recompilePipeline({ stages: shaders, state: pipeline }, options);
    const stats = JSON.stringify(result.stages.map((stage) => stage.stats));
    return { fields: ["", JSON.stringify(result.reflection), stats, ...result.stages.map(({ code }) => code)] };
  } catch (error) {
    return { failure: failureOf(error) };
  }
}

/** What the state itself does not hold is asked of the host, once. */
function backedByHost(state: MachineState, ask: Ask<HostRead>): MachineState {
  const answers = new Map<string, Uint8Array | undefined>();
  const read = (question: HostRead): Uint8Array | undefined => {
    const key = JSON.stringify(question);
    if (!answers.has(key)) answers.set(key, ask(question));
    const bytes = answers.get(key);
    if (!bytes?.length) return undefined;
    if (bytes.length === question.length) return bytes;
    throw badInput(`the host answered a read of ${question.length} bytes with ${bytes.length}`, {
      advice: "Answer with all of the bytes, or with none where any is not mapped.",
    });
  };
  return {
    ...state,
    readMemory: (address, length) => state.readMemory?.(address, length) ?? read({ address, length }),
    readConstantBank: (bank, offset, length) =>
      state.readConstantBank?.(bank, offset, length) ?? read({ bank, offset, length }),
  };
}
