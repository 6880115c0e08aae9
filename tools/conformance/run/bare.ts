/** Guest code as a bare dump: no container, no state and no descriptors. */
import { compileLoaded } from "../../../src/api/compile.js";
import { loadShader } from "../../../src/driver/load.js";
import type { Stage } from "../../../src/guests/state.js";
import { Mismatch } from "../harness/suite.js";
import { requireValid } from "./compare.js";

/** Throws unless the code compiles to valid SPIR-V, and for the right stage. */
export function compileBare(code: Uint8Array, stage: Stage, offset = 0): void {
  const shader = loadShader(code.subarray(offset));
  // The callees of a kernel may lie before it.
  const entries = shader.entries.map((entry) => ({ ...entry, offset }));
  const { spirv, state } = compileLoaded({ ...shader, code, entries });
  requireValid(spirv);
  if (state.stage !== stage) throw new Mismatch("the stage is inferred wrongly", `${state.stage}, not ${stage}`);
}
