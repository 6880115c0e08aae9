/** Programs of any size, each growing in one way. */
import type { MachineState } from "../../src/guests/index.js";

/** The lines of about so many instructions. */
export type Family = (instructions: number) => string[];

export interface Guest {
  families: Record<string, Family>;
  build(lines: string[]): Uint8Array;
  state?: MachineState;
}

export const LIVE_REGISTERS = 200;
export const CALL_LEVELS = 8;
/** Instructions for each level of nesting, which keeps 100,000 within SPIR-V's limit. */
export const PER_LEVEL = 250;

export const repeat = (count: number, lines: (index: number) => string[]): string[] =>
  Array.from({ length: Math.ceil(count) }, (_, index) => lines(index)).flat();

/** One step over and over. Its instructions are parted by `;`, and `#` stands for its number. */
export function steps(step: string | ((index: number) => string)): Family {
  const linesOf = (index: number): string[] =>
    (typeof step === "string" ? step : step(index)).replaceAll("#", `${index}`).split(";");
  return (instructions) => repeat(instructions / linesOf(0).length, linesOf);
}

/** Constructs within each other, with `work` in each. */
export function nested(open: string, close: string, work: Family): Family {
  return (instructions) => {
    const depth = Math.ceil(instructions / PER_LEVEL);
    const at = (text: string, level: number): string[] => text.replaceAll("#", `${level}`).split(";");
    return [
      ...repeat(depth, (level) => [...at(open, level), ...work(PER_LEVEL / 2 - 4)]),
      ...repeat(depth, (level) => [...work(PER_LEVEL / 2 - 4), ...at(close, depth - 1 - level)]),
    ];
  };
}
