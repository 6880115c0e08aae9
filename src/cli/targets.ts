import { compileLoaded } from "../api/compile.js";
import { compileLoadedToWgsl, type WgslResult } from "../api/compile-wgsl.js";
import type { CompileOptions } from "../api/options.js";
import type { LoadedShader } from "../guests/program.js";
import { bytesOf } from "../support/bytes.js";
import { badUsage } from "../support/errors.js";

export type Target = "spirv" | "wgsl";

/** A recompiled shader, as the files that hold it. */
export interface Recompiled extends Pick<WgslResult, "stats" | "assumptions"> {
  code: Uint8Array;
  reflection: WgslResult["reflection"] & { wgsl?: Pick<WgslResult, "bindings" | "varyings"> };
}

export function recompile(shader: LoadedShader, options: CompileOptions & { target?: Target }): Recompiled {
  if (options.target !== "wgsl") {
    const { spirv, reflection, stats, assumptions } = compileLoaded(shader, options);
    return { code: bytesOf(spirv), reflection, stats, assumptions };
  }
  if (options.debugInfo)
    throw badUsage("debug information is for SPIR-V output", { advice: "Use decompile --offsets." });
  const { wgsl, bindings, varyings, reflection, stats, assumptions } = compileLoadedToWgsl(shader, options);
  return { code: Buffer.from(wgsl), reflection: { ...reflection, wgsl: { bindings, varyings } }, stats, assumptions };
}
