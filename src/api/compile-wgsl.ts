/** From a file's bytes to WGSL and its reflection. */

import { compileStage } from "../driver/index.js";
import { loadShader } from "../driver/load.js";
import type { LoadedShader } from "../guests/guest.js";
import type { Line } from "../targets/text/printer.js";
import type { WgslBinding } from "../targets/wgsl/emit.js";
import { WGSL_TARGET } from "../targets/wgsl/index.js";
import type { WgslVarying } from "../targets/wgsl/module.js";
import type { CompileOptions, CompileResult, Stats } from "./options.js";

/** The default host is WebGPU with no optional feature. */
export interface WgslOptions extends Omit<CompileOptions, "debugInfo"> {
  /** For a vertex shader: the `varyings` of the fragment shader that it will be paired with. */
  varyings?: readonly WgslVarying[];
}

export interface WgslResult extends Omit<CompileResult, "spirv" | "stats"> {
  wgsl: string;
  /** Every variable that the WGSL wants bound, for a bind group layout. */
  bindings: WgslBinding[];
  /** A fragment shader's inputs. */
  varyings: WgslVarying[];
  stats: Omit<Stats, "words">;
}

/**
 * Like `compile`, for WebGPU. The reflection has the entry points by their names in WGSL, and the features by WebGPU's.
 *
 * @throws WaveliftError where the input is malformed, or needs something that WebGPU lacks.
 */
export function compileToWgsl(bytes: Uint8Array, options: WgslOptions = {}): WgslResult {
  const { lines, ...result } = compileLoadedToWgsl(loadShader(bytes, options.name, options), options);
  return result;
}

export function compileLoadedToWgsl(shader: LoadedShader, options: WgslOptions = {}): WgslResult & { lines: Line[] } {
  const { output, stats, compilation } = compileStage({ shader, options }, WGSL_TARGET);
  return { ...output, stats, assumptions: compilation.assumptions };
}
