/** From a file's bytes to WGSL and its reflection. */

import { Compilation } from "../driver/compilation.js";
import { loadShader } from "../driver/load.js";
import { LOWERING_PASSES } from "../driver/passes.js";
import { reflect } from "../driver/reflect.js";
import type { LoadedShader } from "../guests/program.js";
import type { MachineState } from "../guests/state.js";
import { WEBGPU_HOST } from "../host/options.js";
import { usedVariables } from "../ir/interface.js";
import { withBudgets } from "../support/budgets.js";
import type { Line } from "../targets/text/printer.js";
import { emitWgsl, type WgslBinding } from "../targets/wgsl/emit.js";
import type { WgslVarying } from "../targets/wgsl/module.js";
import { applyPasses, statsOf, watchPass } from "./compile.js";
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
  return withBudgets(() => toWgsl(shader, options));
}

function toWgsl(shader: LoadedShader, options: WgslOptions): WgslResult & { lines: Line[] } {
  const start = performance.now();
  const c = applyPasses(new Compilation(shader, options, WEBGPU_HOST), LOWERING_PASSES);
  const reflection = reflect(c, { capabilities: new Set(), extensions: new Set(), variables: usedVariables(c.module) });
  const { lines, entryPoints, bindings, varyings, features, assumptions, blocks, guards } = emitWgsl(c.module, {
    profile: c.host.profile,
    // A guest's lowering has done it already.
    clipSpace: shader.isa === "spirv" ? c.host : undefined,
    isOneWave: shader.isa !== "spirv" && isOneWave(c.state),
    varyings: options.varyings,
    structurizer: options.structurizer,
    runPass: (name, run) => watchPass(c, name, run),
  });
  for (const [index, entry] of reflection.entryPoints.entries()) entry.name = entryPoints[index]!;
  reflection.needs = { ...reflection.needs, features };
  const wgsl = lines.map(({ text }) => `${text}\n`).join("");
  const stats = { ...statsOf(c, start), blocks, guards };
  return { wgsl, lines, bindings, varyings, reflection, stats, assumptions: [...c.assumptions, ...assumptions] };
}

/** Maxwell's state has no wave size, since its warps always have 32 lanes. */
function isOneWave({ workgroupSize, waveSize = 32 }: MachineState): boolean {
  return workgroupSize !== undefined && workgroupSize.reduce((all, size) => all * size) <= waveSize;
}
