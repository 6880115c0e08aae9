import { resolve } from "node:path";
import { stateSchema } from "../../src/driver/state-schema.js";
import type { MachineState } from "../../src/guests/index.js";
import type { Job } from "../../src/jobs/job.js";
import type { Step } from "../../tools/kit/driver.js";

export const SERVER = [process.execPath, resolve("dist/wavelift.cjs"), "serve"];

/** What a draw gives. */
const OF_A_DRAW = ["userData", "codeAddress", "texturePool", "samplerPool"];

/** The step that adds one of a job's stages to the driver's sources. */
export function sourceStep(job: Job, { state, shader }: { state: MachineState; shader: number }): Step {
  const { code, entry } = job.shaders[shader]!;
  const { shape } = stateSchema();
  const registers = Object.entries(state).filter(([name]) => name in shape && !OF_A_DRAW.includes(name));
  return ["source", JSON.stringify({ askHost: true, entry, state: Object.fromEntries(registers) }), code, ""];
}
