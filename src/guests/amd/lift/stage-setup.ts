import type { Lifter } from "./lifter.js";

/** What a shader stage adds around the code. */
export interface StageSetup {
  /** SPIR-V's execution model. */
  readonly model: number;
  /** Fills the entry block: the first values of the registers, and last of all EXEC. */
  start(cx: Lifter): void;
  /** Runs where the program ends. */
  finish?(cx: Lifter): void;
}
