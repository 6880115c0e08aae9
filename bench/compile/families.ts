/** Programs of any size, each growing in one way. */
import type { MachineState } from "../../src/guests/index.js";

/** The lines of about so many instructions. */
type Family = (instructions: number) => string[];

export type Families = Record<"straight code" | "many blocks" | "many live registers" | "a call tree", Family>;

export interface Guest {
  families: Families;
  build(lines: string[]): Uint8Array;
  state: MachineState;
}

export const LIVE_REGISTERS = 200;
export const CALL_LEVELS = 8;

export const repeat = (count: number, lines: (index: number) => string[]): string[] =>
  Array.from({ length: Math.ceil(count) }, (_, index) => lines(index)).flat();
