import type { Module } from "../ir/module.js";
import type { Assumption, Isa, MachineState, Stage } from "./state.js";

/** The containers that `loadShader` recognises. */
export type ShaderFormat = "spirv" | "code-object" | "ps5-package" | "sharpemu-listing" | "dksh" | "hex-text" | "raw";

/** One program of a file. */
export interface ShaderEntry {
  name: string;
  /** Where it starts in `code`: at its first instruction, or at its Maxwell program header. */
  offset: number;
  /** What the file says of it, overridden by what the user said. */
  state: MachineState;
  /** What the loader inferred for it. The front end adds its own. */
  assumptions: Assumption[];
}

/** A file taken out of its container, ready for a front end. */
export interface LoadedShader {
  format: ShaderFormat;
  isa: Isa | "spirv";
  /**
   * The code with whatever lies around it; guest offsets count from its first byte. For a code object this is the
   * loaded image, relocated for `state.codeAddress`, since kernels reach constants and callees by `s_getpc`.
   */
  code: Uint8Array;
  entries: ShaderEntry[];
}

/** What a guest's front end makes of an entry. */
export interface Lifted {
  /** One function, in which registers are still variables. */
  module: Module;
  /** The entry's state, with what the front end inferred filled in. */
  state: MachineState & { stage: Stage };
  assumptions: Assumption[];
  /** Guest instructions, with each call inlined. */
  instructions: number;
}
