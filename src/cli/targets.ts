import type { CompileOptions, CompileResult, Stats } from "../api/options.js";
import { compileStage } from "../driver/index.js";
import type { LoadedShader } from "../guests/guest.js";
import { badUsage } from "../support/errors.js";
import { targetNamed } from "../targets/index.js";
import { SPIRV_TARGET } from "../targets/spirv/index.js";

/** A recompiled shader, as the files that hold it. */
export interface Recompiled extends Omit<CompileResult, "spirv" | "stats"> {
  code: Uint8Array;
  stats: Omit<Stats, "words">;
}

export function recompile(shader: LoadedShader, options: CompileOptions & { target?: string }): Recompiled {
  const target = targetNamed(options.target);
  const isSpirv = target === SPIRV_TARGET;
  if (options.debugInfo && !isSpirv)
    throw badUsage("debug information is for SPIR-V output", { advice: "Use decompile --offsets." });
  const { output, stats, compilation } = compileStage({ shader, options }, target);
  const { code, reflection } = target.files(output);
  return {
    code,
    reflection,
    stats: { ...stats, ...(isSpirv && { words: code.length / 4 }) },
    assumptions: compilation.assumptions,
  };
}
