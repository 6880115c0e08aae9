/** What a Maxwell compute shader has of calls, counted in its listing. */
import { disassembleMaxwell } from "../../src/guests/maxwell/disassemble.js";

export interface CallCounts {
  calls: number;
  /** Calls that lie in a subroutine. Subroutines must follow the main routine. */
  nested: number;
  /** Subroutines that are called from several places. */
  shared: number;
  conditionalReturns: number;
}

export function countCalls(code: Uint8Array): CallCounts {
  const lines = disassembleMaxwell(code, { name: "main", offset: 0, state: { stage: "compute" }, assumptions: [] });
  const calls = lines.filter(({ text }) => text.startsWith("CAL "));
  const callees = calls.map(({ text }) => Number(text.slice("CAL ".length)));
  return {
    calls: calls.length,
    nested: calls.filter(({ offset }) => offset >= Math.min(...callees)).length,
    shared: new Set(callees.filter((callee, index) => callees.indexOf(callee) !== index)).size,
    conditionalReturns: lines.filter(({ text }) => /^@\S+ RET/.test(text)).length,
  };
}
