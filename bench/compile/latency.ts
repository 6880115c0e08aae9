/** The time from a request to its result in a warm `serve`, over the kernels that are shaped like a game's. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { encodeFrame, type Frame, FrameReader, FrameType } from "../../src/cli/serve/frames.js";
import type { StatedShader } from "../../tools/corpus/stated.js";
import { gameShaders } from "./corpora.js";
import { buildsOf, type Settings } from "./settings.js";

const ROUNDS = 25;

class Server {
  readonly milliseconds: number[] = [];
  private readonly child;
  private onFrame: (frame: Frame) => void = () => {};

  constructor(dist: string) {
    this.child = spawn(process.execPath, [join(dist, "wavelift.cjs"), "serve"], { stdio: ["pipe", "pipe", "inherit"] });
    const reader = new FrameReader();
    this.child.stdout.on("data", (chunk: Uint8Array) => {
      for (const frame of reader.push(chunk)) this.onFrame(frame as Frame);
    });
  }

  ask(type: number, fields: (Uint8Array | string)[] = []): Promise<Frame> {
    this.child.stdin.write(encodeFrame(type, 1, fields));
    return new Promise((resolve) => {
      this.onFrame = resolve;
    });
  }

  async compile({ code, state }: StatedShader): Promise<void> {
    const request = JSON.stringify({ state });
    const start = performance.now();
    const { type, fields } = await this.ask(FrameType.compile, [request, code]);
    this.milliseconds.push(performance.now() - start);
    if (type !== FrameType.result) throw new Error(Buffer.from(fields[1]!).toString());
  }

  async close(): Promise<void> {
    this.child.stdin.end();
    await once(this.child, "exit");
  }
}

export async function latency(settings: Settings): Promise<void> {
  const shaders = [...gameShaders("RDNA2"), ...gameShaders("Maxwell")];
  const servers = buildsOf(settings).map((dist) => new Server(dist));
  for (const server of servers) {
    await server.ask(FrameType.hello);
    for (const end = performance.now() + 1000 * settings.warm; performance.now() < end; ) {
      for (const shader of shaders) await server.compile(shader);
    }
    server.milliseconds.length = 0;
  }
  for (let round = 0; round < ROUNDS; round++) {
    for (const shader of shaders) for (const server of servers) await server.compile(shader);
  }
  console.log("\n| In a warm `serve` | Median, ms | 99th percentile, ms |\n|---|--:|--:|");
  for (const [index, server] of servers.entries()) {
    const sorted = server.milliseconds.sort((a, b) => a - b);
    const cells = [0.5, 0.99].map((share) => sorted[Math.floor(share * sorted.length)]!.toFixed(1));
    console.log(`| ${index === 0 ? "This build" : "The other"} | ${cells.join(" | ")} |`);
    await server.close();
  }
}
