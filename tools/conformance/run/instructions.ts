/** Which guest instructions a job's shaders hold, for the coverage page. */

import { selectEntry } from "../../../src/driver/entries.js";
import { loadShader } from "../../../src/driver/load.js";
import { bankReader, GuestMemory } from "../../../src/formats/memory.js";
import { readProgram } from "../../../src/guests/amd/lift/program.js";
import { Token } from "../../../src/guests/maxwell/flow/explore.js";
import { openShader } from "../../../src/guests/maxwell/shader.js";
import type { Job } from "../../../src/jobs/job.js";

export function amdOpcodes({ shaders }: Job): string[] {
  const instructions = shaders.flatMap(({ code, state, entry }) => {
    const shader = loadShader(code, undefined, { state });
    return readProgram(shader.code, selectEntry(shader, entry)).instructions;
  });
  return [...new Set(instructions.map(({ name }) => name))];
}

/** Those that the flow reaches. */
export function maxwellFamilies({ shaders, memory = [], constantBuffers = new Map() }: Job): string[] {
  const names = new Set<string>();
  const readers = { readMemory: new GuestMemory(memory).read, readConstantBank: bankReader(constantBuffers) };
  for (const { code, state } of shaders.filter(({ state }) => state?.isa === "maxwell")) {
    for (const { steps, site } of openShader(code, 0, { ...readers, ...state }, []).flow.blocks) {
      for (const step of steps) names.add((step instanceof Token ? step.push! : step).mnemonic);
      if (site) names.add(site.instruction.mnemonic);
    }
  }
  return [...names];
}
