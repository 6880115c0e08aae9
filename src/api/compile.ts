import { type CompiledStage, compileStage } from "../driver/index.js";
import { loadShader } from "../driver/load.js";
import type { LoadedShader } from "../guests/guest.js";
import type { MachineState } from "../guests/index.js";
import type { Module } from "../ir/module.js";
import { SPIRV_TARGET, type SpirvTargetOutput } from "../targets/spirv/index.js";
import type { CompileOptions, CompileResult } from "./options.js";

/**
 * Recompiles one shader: machine code in any container that wavelift knows, or SPIR-V.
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
  return compiledOf(compileStage({ shader, options }, SPIRV_TARGET));
}

export function compiledOf({ output, stats, compilation }: CompiledStage<SpirvTargetOutput>): Compiled {
  const { assumptions, module, state } = compilation;
  const { spirv, reflection } = output;
  return {
    spirv,
    reflection,
    stats: Object.assign(stats, { words: spirv.length }),
    assumptions,
    module,
    state: state as MachineState,
  };
}
