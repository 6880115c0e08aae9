/** From a file's bytes to SPIR-V and its reflection. */
import { verifyModule } from "./analysis/verify.js";
import { emitSpirv } from "./back/spirv/emit.js";
import { Compilation } from "./compilation.js";
import { loadShader } from "./formats/load.js";
import type { Module } from "./ir/module.js";
import { printModule } from "./ir/print.js";
import { type CompileOptions, type CompileResult, STATS_VERSION } from "./options.js";
import { PASSES } from "./pipeline.js";
import { reflect } from "./reflect.js";
import type { LoadedShader } from "./shader.js";
import type { MachineState } from "./state.js";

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
  const start = performance.now();
  const c = runPasses(shader, options);
  const beforeEmit = performance.now();
  const output = emitSpirv(c.module);
  options.afterPass?.("emit", performance.now() - beforeEmit, () => printModule(c.module));
  const reflection = reflect(c, output);
  const stats: CompileResult["stats"] = {
    version: STATS_VERSION,
    instructions: c.instructions,
    blocks: c.blocks,
    structurizer: options.structurizer ?? "auto",
    guards: c.guards,
    waveMode: c.waveMode,
    words: output.words.length,
    compileMs: performance.now() - start,
  };
  return { spirv: output.words, reflection, stats, assumptions: c.assumptions, module: c.module, state: c.state };
}

/** Runs the pipeline to its end, or to the pass named `last`. */
export function runPasses(shader: LoadedShader, options: CompileOptions, last?: string): Compilation {
  const c = new Compilation(shader, options);
  for (const pass of PASSES) {
    if (pass.when?.(c) ?? true) {
      const start = performance.now();
      pass.run(c);
      options.afterPass?.(pass.name, performance.now() - start, () => printModule(c.module));
      if (options.verifyEach) verifyModule(c.module, pass.name);
    }
    if (pass.name === last) break;
  }
  return c;
}
