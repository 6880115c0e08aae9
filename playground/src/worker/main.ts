/** The worker: the whole compiler, and WebGPU, away from the page's thread. */
import { failureOf } from "../../../src/cli/failure.js";
import type { Answers, Reply, Request } from "../protocol.js";
import { load } from "./input.js";
import * as views from "./views.js";

const HANDLERS: { [Want in keyof Answers]: (request: Request) => Answers[Want] | Promise<Answers[Want]> } = {
  entries: ({ session }) => views.entries(load(session)),
  summary: ({ session }) => views.summary(load(session)),
  listing: ({ session }) => views.listing(load(session)),
  ir: ({ session, pass }) => views.ir(load(session), pass),
  decompiled: ({ session }) => views.decompiled(load(session)),
  spirv: ({ session }) => views.spirv(load(session)),
  wgsl: ({ session }) => views.wgsl(load(session)),
  binary: ({ session }) => views.binary(load(session)),
  graph: async ({ session }) => (await import("./on-demand.js")).chartOf(load(session)),
  run: async ({ session }) => (await import("./on-demand.js")).run(load(session)),
};

async function reply(request: Request): Promise<Reply> {
  try {
    return { id: request.id, answer: await HANDLERS[request.want](request) };
  } catch (error) {
    return { id: request.id, failure: { file: request.session.name, ...failureOf(error) } };
  }
}

addEventListener("message", async ({ data }: MessageEvent<Request>) => postMessage(await reply(data)));
