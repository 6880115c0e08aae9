/** Runs a shader through WebGPU: a fragment shader over a square, a job, or one workgroup of a compute shader. */
import { compileLoadedToWgsl } from "../../../src/api/compile-wgsl.js";
import type { Outcome } from "../protocol.js";
import { profileOf } from "../webgpu/device.js";
import { draw } from "./fragment/draw.js";
import { device } from "./gpu.js";
import type { Input } from "./input.js";

export async function run(input: Input): Promise<Outcome> {
  const gpu = await device();
  if (typeof gpu === "string")
    return { kind: "nothing", note: `The shader cannot run here: ${gpu}. The other panes do not need it.` };
  const { session, shader, options } = input;
  if (session.job) return (await import("./dispatch.js")).runJob(gpu, input);
  const compiled = compileLoadedToWgsl(shader, { ...options, host: { profile: profileOf(gpu) } });
  const { stage } = compiled.reflection;
  if (stage === "fragment") return draw(gpu, input, compiled);
  if (stage !== "compute") return { kind: "nothing", note: `A ${stage} shader alone has nothing to show.` };
  return (await import("./dispatch.js")).runWorkgroup(gpu, input, compiled);
}
