import type { ShaderFormat } from "../guests/program.js";
import type { Assumption, MachineState } from "../guests/state.js";

/** A program as its container describes it, before the user's state is laid over it. */
export interface ContainedEntry {
  name: string;
  offset: number;
  state: MachineState;
  /** Guesses that hold unless the user gives their fields. Each value is also in `state`. */
  guesses?: Assumption[];
}

/** What a container's reader yields. */
export interface Container {
  format: ShaderFormat;
  code: Uint8Array;
  entries: ContainedEntry[];
}

/** A file that holds one program, which starts at its first byte. */
export function singleProgram(format: ShaderFormat, code: Uint8Array, state: MachineState = {}): Container {
  return { format, code, entries: [{ name: "main", offset: 0, state }] };
}
