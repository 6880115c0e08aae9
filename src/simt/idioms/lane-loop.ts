/**
 * LLVM's loop over the active lanes: one block, one turn for each lane, from the lowest.
 *
 *   left = exec;  do { lane = findLsb(left);  total += readLane(x, lane);  left &= ~(1 << lane) } while (left != 0)
 *
 * By induction, a total that starts as the identity holds the lanes that have had their turn. So does the copy of it
 * that each lane is given in its own turn, which makes an exclusive scan. What else it leaves in registers
 * comes from its last turn alone, the highest lane's.
 */
import { Uses } from "../../analysis/uses.js";
import { Builder } from "../../ir/builder.js";
import { keepOnlySuccessor } from "../../ir/cfg.js";
import type { Func } from "../../ir/func.js";
import { hasBits } from "../../ir/identities/rule.js";
import type { Block, Inst } from "../../ir/inst.js";
import { Effect, type Op } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import { rewrite } from "../../ir/rewrite.js";
import { BOOL, U32 } from "../../ir/types.js";
import { GroupOperation } from "../../spirv-binary/enums.js";
import { ActiveLanes, beside, isChoice } from "./active.js";
import { combine, isIdentity, OPERATIONS } from "./operations.js";

const BITWISE = new Map<Op, Op>([
  [op.or, op.bitOr],
  [op.xor, op.bitXor],
]);

/** What a value of the last turn is. A scan leaves the inactive lanes as they were. */
interface Outcome {
  operation: Op;
  operand: Inst;
  active: ActiveLanes;
  before?: Inst;
}

interface LaneLoop {
  /** The phis of the lanes that have not had their turn: as a mask, and as each lane's own bit. */
  left: Inst;
  isLeft: Inst;
  outcomes: Map<Inst, Outcome>;
}

/** Only the last turn stays, with its totals put right. Returns whether there was a loop. */
export function replaceLaneLoops(fn: Func, waveSize: number): boolean {
  const loops = fn.blocks.filter((block) => block.successors[0] === block && block.predecessors.length === 2);
  if (loops.length === 0) return false;
  const uses = new Uses(fn);
  const outcomes = new Map<Inst, Outcome>();
  for (const block of loops) {
    const found = laneLoopOf(block, waveSize, uses);
    if (!found) continue;
    for (const [value, outcome] of found.outcomes) outcomes.set(value, outcome);
    const entry = 1 - block.predecessors.indexOf(block);
    const b = new Builder(fn);
    b.block = block.predecessors[entry]!;
    found.left.args[entry] = highestBit(b, found.left.args[entry]!);
    found.isLeft.args[entry] = b.convert(op.laneBit, BOOL, found.left.args[entry]!);
    keepOnlySuccessor(fn, block, block.successors[1]!);
  }
  return rewrite(fn, (inst, b) => {
    const outcome = outcomes.get(inst);
    if (!outcome) return undefined;
    const { operation, operand, active, before } = outcome;
    const { mask } = active;
    const total = combine(b, operation, before ? GroupOperation.ExclusiveScan : GroupOperation.Reduce, operand, mask);
    const result = before ? b.emit(op.masked, U32, [mask, total, before]) : total;
    if (inst.type === BOOL) return b.convert(op.laneBit, BOOL, result);
    if (active.mayIgnoreNone(inst, uses)) return result;
    // With no lane active, the loop still has its one turn.
    for (const user of uses.of(inst)) {
      if (active.guards(user, inst)) user.args = user.args.map((arg) => (arg === inst ? result : arg));
    }
    const idle = b.emit(inst.op, U32, [...inst.args], inst.data);
    return b.emit(op.select, U32, [b.convert(op.anyLane, BOOL, mask), result, idle]);
  });
}

function highestBit(b: Builder, mask: Inst): Inst {
  if (mask.type === U32) {
    return b.op(op.bitAnd, mask, b.op(op.shl, b.u32(1), b.op(op.bitAnd, b.op(op.findUMsb, mask), b.u32(31))));
  }
  const high = b.high32(mask);
  const low = b.emit(op.select, U32, [b.op(op.ieq, high, b.u32(0)), highestBit(b, b.low32(mask)), b.u32(0)]);
  return b.pack64(low, highestBit(b, high));
}

/** Undefined unless the loop is one over the lanes, and all that it leaves behind is known. */
function laneLoopOf(block: Block, waveSize: number, uses: Uses): LaneLoop | undefined {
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
    return isOfTurn ? { operation, operand: read.args[0]!, active } : undefined;
  };
  const outcomes = new Map<Inst, Outcome>();
  for (const phi of block.phis) {
    const [condition, copied, kept] = next(phi).args as [Inst, Inst, Inst];
    const turn = isChoice(next(phi)) && kept === phi && beside(condition, op.ieq, (id) => id.op === op.laneId);
    const total = totalOf(turn && isTurn(turn) ? copied : phi);
    if (total) outcomes.set(next(phi), turn ? { ...total, before: start(phi) } : total);
  }
  // A total of bits may also be kept as each lane's own bit.
  for (const phi of active.hasSomeIn(block) ? block.phis : []) {
    const bit = beside(next(phi), next(phi).op, (operand) => operand === phi);
    const operation = BITWISE.get(next(phi).op);
    const read = operation && bit?.op === op.laneBit ? bit.args[0]! : phi;
    if (read.op === op.readLane && isTurn(read.args[1]!) && read.args[0]!.block !== block && hasBits(start(phi), 0))
      outcomes.set(next(phi), { operation: operation!, operand: read.args[0]!, active });
  }
  const known = new Set([left, isLeft!, ...outcomes.keys()]);
  for (const inst of block.insts) if (inst.args.every((arg) => arg.block !== block || known.has(arg))) known.add(inst);
  const results = [...block.phis, ...block.insts].filter((value) =>
    uses.of(value).some((user) => user.block !== block),
  );
  return results.length > 0 && results.every((value) => known.has(value))
    ? { left, isLeft: isLeft!, outcomes }
    : undefined;
}
