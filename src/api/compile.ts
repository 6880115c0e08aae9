/** From a file's bytes to SPIR-V and its reflection. */
import { verifyModule } from "../analysis/verify.js";
import { Compilation } from "../driver/compilation.js";
import { loadShader } from "../driver/load.js";
import { PASSES, type Pass } from "../driver/passes.js";
import { reflect } from "../driver/reflect.js";
import { listingOf } from "../guests/listing.js";
import type { LoadedShader } from "../guests/program.js";
import type { MachineState } from "../guests/state.js";
import type { Module } from "../ir/module.js";
import { printModule } from "../ir/print.js";
import { spentBudgets, withBudgets } from "../support/budgets.js";
import { attachListing } from "../targets/spirv/debug-info.js";
import { emitSpirv } from "../targets/spirv/emit.js";
import { type CompileOptions, type CompileResult, STATS_VERSION, type Stats } from "./options.js";

/**
 * Recompiles one shader: RDNA2 or Maxwell code in any container that wavelift knows, or SPIR-V.
 *
 * @throws WaveliftError where the input is malformed, or cannot be translated exactly.
 */
export function compile(bytes: Uint8Array, options: CompileOptions = {}): CompileResult {
  const { spirv, reflection, stats, assumptions } = compileLoaded(loadShader(bytes, options.name, options), options);
  return { spirv, reflection, stats, assumptions };
}

/** A result, with what jobs need beside it. */
export interface Compiled extends CompileResult {
  /** The IR as the back end got it. */
  module: Module;
  /** The state with what was inferred filled in. */
  state: MachineState;
}

export function compileLoaded(shader: LoadedShader, options: CompileOptions = {}): Compiled {
  return withBudgets(() => toSpirv(shader, options));
}

function toSpirv(shader: LoadedShader, options: CompileOptions): Compiled {
  const start = performance.now();
  const c = runPasses(shader, options);
  const beforeEmit = performance.now();
  if (options.debugInfo && c.entry !== null) {
    attachListing(c.module, `${options.name ?? c.entry.name}.s`, listingOf(shader, c.entry));
  }
  const output = emitSpirv(c.module);
  options.afterPass?.("emit", performance.now() - beforeEmit, () => printModule(c.module));
  const reflection = reflect(c, output);
  const stats = Object.assign(statsOf(c, start), { words: output.words.length });
  return { spirv: output.words, reflection, stats, assumptions: c.assumptions, module: c.module, state: c.state };
}

/** Runs the pipeline to its end, or to the pass named `last`. */
export function runPasses(shader: LoadedShader, options: CompileOptions, last?: string): Compilation {
  const end = PASSES.findIndex(({ name }) => name === last) + 1 || PASSES.length;
  return applyPasses(new Compilation(shader, options), PASSES.slice(0, end));
}

export function applyPasses(c: Compilation, passes: readonly Pass[]): Compilation {
  for (const pass of passes) {
    if (!(pass.when?.(c) ?? true)) continue;
    watchPass(c, pass.name, () => pass.run(c));
    if (c.options.verifyEach) verifyModule(c.module, pass.name, pass.ordered);
  }
  return c;
}

export function watchPass(c: Compilation, name: string, run: () => void): void {
  const { afterPass } = c.options;
  const start = afterPass ? performance.now() : 0;
  run();
  afterPass?.(name, performance.now() - start, () => printModule(c.module));
}

export function statsOf(c: Compilation, start: number): Omit<Stats, "words"> {
  return {
    version: STATS_VERSION,
    instructions: c.instructions,
    blocks: c.blocks,
    structurizer: c.options.structurizer ?? "auto",
    guards: c.guards,
    waveMode: c.waveMode,
    spentBudgets: spentBudgets(),
    compileMs: performance.now() - start,
  };
}
