/** A worker's part of `serve`: from a request to its reply. */
import type { CompileOptions } from "../../api/options.js";
import { type WarmUpOptions, warmUpWith } from "../../api/warm-up.js";
import { parseJson } from "../../formats/json.js";
import { guestNamed } from "../../guests/index.js";
import { type DrawProgram, deriveProgram } from "../../host/draw/derive.js";
import { encodeProgram } from "../../host/draw/encode.js";
import { evaluate } from "../../host/draw/evaluate.js";
import type { PipelineReflection, Reflection } from "../../host/reflection.js";
import { badInput } from "../../support/errors.js";
import { type Failure, failureOf } from "../failure.js";
import type { Ask } from "../worker-pool.js";
import { compilerOf } from "./compile-frame.js";
import { type HostState, HostView, type Question } from "./host-view.js";

/** What the command line says for all requests. */
export type ServeSettings = Pick<CompileOptions, "replacements">;

export interface Task {
  /** Those of a compile frame; or a reflection, for its programs alone. */
  fields: Uint8Array[];
  derives?: boolean;
  /** Present for the kit's requests, which get programs, and whose host takes questions. */
  facts?: Uint8Array;
  /** For the shader cache: the settings under the request's own `host`, as JSON. */
  commonHost?: Uint8Array;
}

/** For the shader cache, a reply with `fields` has a `failure` too where the shader cannot be bound for its own draw. */
export interface Reply {
  /** Those of a result frame. */
  fields?: (Uint8Array | string)[];
  programs?: Uint8Array[];
  failure?: Failure;
  record?: Uint8Array;
  fingerprint?: Uint8Array;
}

export function requestHandler(settings: ServeSettings): (task: Task, ask: Ask<Question>) => Reply {
  return (task, ask) => handleRequest(task, ask, settings);
}

export function handleRequest(task: Task, ask: Ask<Question>, settings: ServeSettings = {}): Reply {
  return orFailure(() => {
    if (task.derives) return { fields: ["", "", ""], programs: storedPrograms(task.fields[0]) };
    const view = new HostView(task.facts ?? new Uint8Array(), ask, task.facts !== undefined);
    const attempt = (): Reply => orFailure(() => answer(task, view, settings));
    const reply = attempt();
    if (!task.commonHost) return reply;
    return { ...reply, ...(reply.failure && { fingerprint: view.fingerprint(attempt) }), record: view.record() };
  });
}

/** Warms the compiler, and the work around it: reading a request, and deriving its program. */
export function warmServer(options: WarmUpOptions): boolean {
  return warmUpWith(options, (state, reflection) => {
    const view = new HostView(new Uint8Array(), () => undefined, true);
    const request = Buffer.from(JSON.stringify({ state }));
    compilerOf([request, request], undefined, view);
    encodeProgram(reflection, nativeProgram(reflection));
  });
}

function orFailure(work: () => Reply): Reply {
  try {
    return work();
  } catch (error) {
    return { failure: failureOf(error) };
  }
}

function answer(task: Task, view: HostView, settings: ServeSettings): Reply {
  const compile = compilerOf(task.fields, task.commonHost, view, settings);
  return view.settle(() => {
    const { fields, modules } = compile();
    if (!task.facts) return { fields };
    const derived = modules.map(({ reflection }) => nativeProgram(reflection));
    const programs = modules.map(({ reflection, shader }, index) => encodeProgram(reflection, derived[index]!, shader));
    const check = (): Reply => {
      // This also reads the rest of each descriptor, which a later wavelift may need.
      if (task.commonHost) for (const [index, { state }] of modules.entries()) checkFit(derived[index]!, state);
      return {};
    };
    return { fields, programs, ...orFailure(check) };
  });
}

function checkFit({ main }: DrawProgram, state: HostState): void {
  const { stale, misfits } = evaluate(main, state);
  const [reason] = [...stale, ...misfits];
  if (reason) throw badInput(`the shader does not fit the draw that it was compiled for: ${reason}`);
}

function nativeProgram(reflection: Reflection): DrawProgram {
  return deriveProgram(reflection, guestNamed(reflection.isa) ?? {});
}

function storedPrograms(json: Uint8Array = new Uint8Array()): Uint8Array[] {
  const stored = parseJson(json, Infinity) as Reflection | PipelineReflection;
  try {
    if (!("stages" in stored)) return [encodeProgram(stored, nativeProgram(stored))];
    return stored.stages.map((stage) => encodeProgram(stage, nativeProgram(stage), stage.shaders[0]));
  } catch {
    throw badInput("it is no reflection that wavelift wrote", {
      advice: "Send the JSON of a result, or of --reflect.",
    });
  }
}
