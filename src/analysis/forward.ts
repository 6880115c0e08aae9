/** Spreads a property from operands to results. */
import type { Func } from "../ir/func.js";
import type { Inst } from "../ir/inst.js";
import { byteTable } from "../tables.js";

/**
 * Flags, by id, the instructions for which `holds` is true, given whether any operand is flagged. A phi must be flagged
 * where an operand is. The blocks must be in reverse postorder.
 */
export function flagForward(fn: Func, holds: (inst: Inst, fromOperand: boolean) => boolean): Uint8Array {
  const flags = byteTable(fn.idBound);
  const isFlagged = (value: Inst): boolean => flags[value.id] === 1;
  const visit = (inst: Inst): void => {
    if (!isFlagged(inst) && holds(inst, inst.args.some(isFlagged))) flags[inst.id] = 1;
  };
  const isBehind = (phi: Inst): boolean => !isFlagged(phi) && phi.args.some(isFlagged);
  do fn.forEachInst(visit);
  while (fn.blocks.some((block) => block.phis.some(isBehind)));
  return flags;
}
