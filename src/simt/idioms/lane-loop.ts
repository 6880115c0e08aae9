/**
 * LLVM's loop over the active lanes: one block, one turn for each lane, from the lowest.
 *
 *   left = exec;  do { lane = findLsb(left);  total += readLane(x, lane);  left &= ~(1 << lane) } while (left != 0)
 *
 * By induction, a total that starts as the identity holds the lanes that have had their turn. So does the copy of it
 * that each lane is given in its own turn, which makes an exclusive scan.
 */
import { Uses } from "../../analysis/uses.js";
import { keepOnlySuccessor } from "../../ir/cfg.js";
import type { Func } from "../../ir/func.js";
import type { Block, Inst } from "../../ir/inst.js";
import { Effect, type Op } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import { rewrite } from "../../ir/rewrite.js";
import { U32 } from "../../ir/types.js";
import { GroupOperation } from "../../spirv-binary/enums.js";
import { ActiveLanes, beside, isChoice } from "./active.js";
import { combine, isIdentity, OPERATIONS } from "./operations.js";

/** What a value of the last turn is. A scan leaves the inactive lanes as they were. */
interface Outcome {
  operation: Op;
  operand: Inst;
  mask: Inst;
  before?: Inst;
}

/** Returns whether there was one. */
export function replaceLaneLoops(fn: Func, waveSize: number): boolean {
  const loops = fn.blocks.filter((block) => block.successors[0] === block && block.predecessors.length === 2);
  if (loops.length === 0) return false;
  const uses = new Uses(fn);
  const outcomes = new Map<Inst, Outcome>();
  for (const block of loops) {
    const found = outcomesOf(block, waveSize, uses);
    if (!found) continue;
    for (const [value, outcome] of found) outcomes.set(value, outcome);
    keepOnlySuccessor(fn, block, block.successors[1]!);
  }
  return rewrite(fn, (inst, b) => {
    const outcome = outcomes.get(inst);
    if (!outcome) return undefined;
    const { operation, operand, mask, before } = outcome;
    const result = combine(b, operation, before ? GroupOperation.ExclusiveScan : GroupOperation.Reduce, operand, mask);
    return before ? b.emit(op.masked, U32, [mask, result, before]) : result;
  });
}

/** Undefined unless the loop is one over the lanes, and leaves nothing else behind. */
function outcomesOf(block: Block, waveSize: number, uses: Uses): Map<Inst, Outcome> | undefined {
  const back = block.predecessors.indexOf(block);
  const again = block.terminator!.args[0];
  if (again?.op !== op.anyLane || block.insts.some((inst) => inst.op.effects & Effect.Writes)) return undefined;
  const start = (phi: Inst): Inst => phi.args[1 - back]!;
  const next = (phi: Inst): Inst => phi.args[back]!;
  /** What a phi loses in each turn. */
  const cleared = (phi: Inst, and: Op, not: Op): Inst | undefined => {
    const rest = beside(next(phi), and, (operand) => operand === phi);
    return rest?.op === not ? rest.args[0] : undefined;
  };
  // The lanes that are left are kept as a mask, and as each lane's own bit, which the branch tests.
  const isLeft = block.phis.find((phi) => next(phi) === again.args[0]);
  const served = isLeft && cleared(isLeft, op.and, op.not);
  if (served?.op !== op.laneBit) return undefined;
  const active = new ActiveLanes(start(isLeft!), waveSize);
  const left = active.isolatedBitOf(served.args[0]!);
  const lost = left && block.phis.includes(left) && active.isBallot(start(left)) && cleared(left, op.bitAnd, op.bitNot);
  if (!lost || active.isolatedBitOf(lost) !== left) return undefined;

  const isTurn = (lane: Inst): boolean => active.lowestBitOf(lane) === left;
  const totalOf = (phi: Inst): Outcome | undefined => {
    const operation = block.phis.includes(phi) && phi.type === U32 ? next(phi).op : op.phi;
    const read =
      OPERATIONS.has(operation) &&
      isIdentity(start(phi), operation) &&
      beside(next(phi), operation, (operand) => operand === phi);
    const isOfTurn = read && read.op === op.readLane && isTurn(read.args[1]!) && read.args[0]!.block !== block;
    return isOfTurn ? { operation, operand: read.args[0]!, mask: active.mask } : undefined;
  };
  const outcomes = new Map<Inst, Outcome>();
  for (const phi of block.phis) {
    const [condition, copied, kept] = next(phi).args as [Inst, Inst, Inst];
    const turn = isChoice(next(phi)) && kept === phi && beside(condition, op.ieq, (id) => id.op === op.laneId);
    const total = totalOf(turn && isTurn(turn) ? copied : phi);
    if (total) outcomes.set(next(phi), turn ? { ...total, before: start(phi) } : total);
  }
  const escapes = (value: Inst): boolean => uses.of(value).some((user) => user.block !== block);
  const results = [...block.phis, ...block.insts].filter(escapes);
  return results.length > 0 && results.every((value) => outcomes.has(value) && active.mayIgnoreNone(value, uses))
    ? outcomes
    : undefined;
}
