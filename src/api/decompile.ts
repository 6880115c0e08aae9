/** From a file's bytes to GLSL. */

import { compileStage } from "../driver/index.js";
import { loadShader } from "../driver/load.js";
import type { LoadedShader } from "../guests/guest.js";
import { GLSL_TARGET } from "../targets/glsl/index.js";
import type { Line } from "../targets/text/printer.js";
import type { CompileOptions } from "./options.js";

export interface DecompileOptions extends Omit<CompileOptions, "debugInfo"> {
  /** Ends each line with a comment that lists the byte offsets of the input's instructions that it stands for. */
  offsets?: boolean;
}

const COMMENT_COLUMN = 80;

/**
 * What `compile` would make of a shader, as Vulkan GLSL with the same bindings.
 *
 * @throws WaveliftError where `compile` would, and for SPIR-V that GLSL cannot say.
 */
export function decompile(bytes: Uint8Array, options: DecompileOptions = {}): string {
  return decompileLoaded(loadShader(bytes, options.name, options), options);
}

export function decompileLoaded(shader: LoadedShader, options: DecompileOptions = {}): string {
  const spell = ({ text, offsets }: Line): string => {
    if (!options.offsets || offsets.length === 0) return `${text}\n`;
    const list = offsets.toSorted((a, b) => a - b).map((offset) => offset.toString(16).padStart(4, "0"));
    return `${text.padEnd(COMMENT_COLUMN)} // ${list.join(" ")}\n`;
  };
  return decompiledLines(shader, options).map(spell).join("");
}

export function decompiledLines(shader: LoadedShader, options: CompileOptions): Line[] {
  return compileStage({ shader, options }, GLSL_TARGET).output.lines;
}
