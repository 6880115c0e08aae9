/**
 * LLVM's loop over the active lanes: one block, one turn for each lane, from the lowest.
 *
 *   left = exec;  do { lane = findLsb(left);  …;  left &= ~(1 << lane) } while (left != 0)
 */

import type { Block, Inst } from "../../../../ir/inst.js";
import type { Op } from "../../../../ir/op.js";
import { Effect } from "../../../../ir/op.js";
import { op } from "../../../../ir/ops/index.js";
import type { ActiveLanes } from "./election.js";
import { beside } from "./election.js";

export interface LaneLoop {
  /** Whether a value is the number of the lane whose turn it is. */
  isTurn(value: Inst): boolean;
  /** A phi's first value and its next one. Empty for any other value. */
  carried(phi: Inst): Inst[];
}

export function laneLoopOf(block: Block, active: ActiveLanes): LaneLoop | undefined {
  const back = block.predecessors.indexOf(block);
  const again = block.terminator!.args[0];
  if (block.predecessors.length !== 2 || back < 0 || block.successors[0] !== block || again?.op !== op.anyLane)
    return undefined;
  if (block.insts.some((inst) => inst.op.effects & Effect.Writes)) return undefined;
  const carried = (phi: Inst): Inst[] =>
    phi.op === op.phi && phi.block === block ? [phi.args[1 - back]!, phi.args[back]!] : [];
  /** What a phi loses in each turn. */
  const cleared = (phi: Inst, and: Op, not: Op): Inst | undefined => {
    const rest = beside(carried(phi)[1]!, and, (operand) => operand === phi);
    return rest?.op === not ? rest.args[0] : undefined;
  };
  const isLowestOf = (bit: Inst | undefined, mask: Inst | undefined): boolean =>
    bit !== undefined && active.isolatedBitOf(bit) === mask;
  const left = block.phis.find(
    (phi) => active.isBallot(carried(phi)[0]!) && isLowestOf(cleared(phi, op.bitAnd, op.bitNot), phi),
  );
  // The same mask as each lane's own bit, which the branch tests.
  const isLeft = block.phis.find((phi) => carried(phi)[0] === active.mask && carried(phi)[1] === again.args[0]);
  const served = isLeft && cleared(isLeft, op.and, op.not);
  if (left === undefined || served?.op !== op.laneBit || !isLowestOf(served.args[0], left)) return undefined;
  return { isTurn: (value) => active.lowestBitOf(value) === left, carried };
}
