/** The worker: the compiler and WebGPU, away from the page's thread. Each part is fetched when it is first asked for. */
import { failureOf } from "../../../src/cli/failure.js";
import type { NamedBlob, Reply, Request, Session, Shader, Source } from "../protocol.js";
import { loadGuests } from "./guests.js";
import { type Input, load } from "./input.js";
import { loadRest, withRest } from "./late.js";

const views = () => import("./views.js");

function onInput<Args extends unknown[], Answer>(handler: (input: Input, ...args: Args) => Answer) {
  return async (session: Session, ...args: Args): Promise<Awaited<Answer>> =>
    await withRest(async () => await handler(await load(session), ...args));
}

async function shelf(): Promise<typeof import("./shelf.js")> {
  // A scan cannot start again.
  await Promise.all([loadGuests(), loadRest()]);
  return import("./shelf.js");
}

const HANDLERS = {
  summary: onInput(async (input) => (await views()).summary(input)),
  listing: onInput(async (input) => (await views()).listing(input)),
  ir: onInput(async (input, pass: string) => (await views()).ir(input, pass)),
  spirv: onInput(async (input) => (await views()).spirv(input)),
  binaries: onInput(async (input) => (await views()).binaries(input)),
  glsl: onInput(async (input) => (await import("./glsl.js")).glsl(input)),
  rename: onInput(async (input, from: string, to: string) => (await import("./glsl.js")).rename(input, from, to)),
  wgsl: onInput(async (input) => (await import("./wgsl.js")).wgsl(input)),
  waves: onInput(async (input) => (await import("./waves.js")).waves(input)),
  graph: onInput(async (input) => (await import("./flowchart.js")).chartOf(input)),
  run: onInput(async (input) => (await import("./run.js")).run(input)),
  trace: onInput(async (input, x: number, y: number) => (await import("./fragment/trace.js")).trace(input, x, y)),
  shelve: async (files: NamedBlob[], current: Source | undefined, shown: number) =>
    (await shelf()).shelve(files, current, shown),
  shelveShader: async (shader: Shader) => (await shelf()).shelveShader(shader),
  scan: async () => (await shelf()).scan(),
  take: async (index: number) => (await shelf()).take(index),
};

export type Handlers = typeof HANDLERS;

async function reply({ id, want, args }: Request): Promise<Reply> {
  try {
    return { id, answer: await Reflect.apply(HANDLERS[want as keyof Handlers], undefined, args) };
  } catch (error) {
    const { file = (args[0] as Partial<Source> | undefined)?.name, ...failure } = failureOf(error);
    return { id, failure: { file, ...failure } };
  }
}

addEventListener("message", async ({ data }: MessageEvent<Request>) => postMessage(await reply(data)));
