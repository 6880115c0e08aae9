/** What the measurements of frame and code size run on. */
import { lowerCalls, type RayPipeline } from "../../src/index.js";
import { rayShader } from "./glsl.js";
import { randomPipeline } from "./random-pipeline.js";

export interface FrameTotals {
  frameBytes: number;
  /** With a slot of its own for everything that is live across some call. */
  spillAllBytes: number;
  /** With everything spilled, but each call free to reuse the slots of the others. */
  largestCallBytes: number;
}

/** Sums over every shader of the first so many random pipelines. */
export function frameTotals(pipelines: number): FrameTotals {
  const totals = { frameBytes: 0, spillAllBytes: 0, largestCallBytes: 0 };
  for (let seed = 0; seed < pipelines; seed++) {
    for (const { frameBytes, spillAllBytes, calls } of lowerCalls(randomPipeline(seed)).layout.shaders) {
      totals.frameBytes += frameBytes;
      totals.spillAllBytes += spillAllBytes;
      totals.largestCallBytes += Math.max(0, ...calls.map((call) => call.spillAllBytes));
    }
  }
  return totals;
}

/** One call after another. The result of each is kept to the end, unless the calls are `conditional`. */
export function callChain(calls: number, conditional: boolean): RayPipeline {
  const steps = Array.from({ length: calls }, (_, step) => step);
  const body = conditional
    ? steps.map((step) => `if (data % ${step + 2}u != 0u) { executeCallableEXT(0, 0); total += data; }`)
    : [
        ...steps.map((step) => `executeCallableEXT(0, 0); uint kept${step} = data;`),
        ...steps.map((step) => `total += kept${step};`),
      ];
  const raygen = `layout(location = 0) callableDataEXT uint data;
    layout(binding = 0) buffer Results { uint results[]; };
    void main() { uint total = 0; data = results[gl_LaunchIDEXT.x]; ${body.join("\n")} results[gl_LaunchIDEXT.x] = total; }`;
  const callable = "layout(location = 0) callableDataInEXT uint data; void main() { data = data * 3u + 1u; }";
  return { raygen: rayShader("rgen", raygen), callables: [rayShader("rcall", callable)] };
}
