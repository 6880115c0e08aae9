/** A worker's part of `serve`: from a compile frame's fields to those of its reply. */
import * as z from "zod/mini";
import { loadShader } from "../../driver/load.js";
import { contentReader, stateFromFile } from "../../driver/state-file.js";
import { stateSchema } from "../../driver/state-schema.js";
import { conform, parseJson } from "../../formats/json.js";
import type { MachineState } from "../../guests/index.js";
import { hostSchema } from "../../host/schema.js";
import { badInput } from "../../support/errors.js";
import { TARGET_NAMES } from "../../targets/index.js";
import { type Failure, failureOf } from "../failure.js";
import { recompile } from "../targets.js";
import type { Ask } from "../worker-pool.js";

export type HostRead = { address: number; length: number } | { bank: number; offset: number; length: number };

export type Reply = { fields: (Uint8Array | string)[] } | { failure: Failure };

const requestSchema = z.partial(
  z.strictObject({
    name: z.string(),
    entry: z.string(),
    state: stateSchema(),
    host: hostSchema,
    structurizer: z.enum(["auto", "goto", "dispatch"]),
    keepMasks: z.boolean(),
    waveMode: z.enum(["lane", "subgroup", "emulated"]),
    approximateWaves: z.boolean(),
    target: z.enum(TARGET_NAMES),
    debugInfo: z.boolean(),
    inline: z.boolean(),
    verifyEach: z.boolean(),
    askHost: z.boolean(),
  }),
);

export function handleRequest([json, code, ps5Header]: Uint8Array[], ask: Ask<HostRead>): Reply {
  try {
    if (!json || !code) throw badInput("a compile frame needs two fields: the options and the code");
    const request = json.length === 0 ? {} : conform(requestSchema, parseJson(json), "the request");
    const { state: stateFile = {}, askHost, ...options } = request;
    const given = stateFromFile(stateFile, contentReader());
    const state = askHost ? backedByHost(given, ask) : given;
    const result = recompile(loadShader(code, options.name, { state, ps5Header }), options);
    return { fields: [result.code, JSON.stringify(result.reflection), JSON.stringify(result.stats)] };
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
