/** What a module keeps of the SPIR-V that it was read from, beyond its functions and globals. */
import type { Decorated, Global } from "./module.js";
import type { Type } from "./types.js";

export interface SpirvSource {
  /** The header's version word. */
  version: number;
  addressingModel: number;
  memoryModel: number;
  /** Every type that it declared, used or not. */
  types: Type[];
  /** Names and decorations of the types that have no place for them, such as a pointer's ArrayStride. */
  typeAnnotations: Map<Type, Decorated>;
  /** Non-semantic instructions that come after the functions, since they refer to them. */
  trailer: Global[];
}

/** The operands of an OpLine. */
export interface SourceLine {
  readonly file: Global;
  readonly line: number;
  readonly column: number;
}
