/** Which Maxwell instruction families a shader holds, for the coverage table. */
import { bankReader, GuestMemory } from "../../../src/formats/memory.js";
import { Token } from "../../../src/guests/maxwell/flow/explore.js";
import { openShader } from "../../../src/guests/maxwell/shader.js";
import type { Job } from "../../../src/jobs/job.js";
import { digest } from "../../corpus/cache.js";

/** Gathers the families that the flow of jobs' shaders reaches. */
export class Families {
  private readonly names = new Set<string>();
  private readonly seen = new Set<string>();

  add({ shaders, memory = [], constantBuffers = new Map() }: Job): void {
    for (const { code, state } of shaders) {
      if (state?.isa !== "maxwell" || this.seen.has(digest([code]))) continue;
      this.seen.add(digest([code]));
      const readers = { readMemory: new GuestMemory(memory).read, readConstantBank: bankReader(constantBuffers) };
      for (const { steps, site } of openShader(code, 0, { ...readers, ...state }, []).flow.blocks) {
        for (const step of steps) this.names.add((step instanceof Token ? step.push! : step).mnemonic);
        if (site) this.names.add(site.instruction.mnemonic);
      }
    }
  }

  get list(): string[] {
    return [...this.names].sort();
  }
}
