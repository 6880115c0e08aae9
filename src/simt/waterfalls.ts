/**
 * Removes waterfall loops, in which a wave serves a value that must be scalar for one group of equal lanes at a time.
 *
 *   do { s = readFirstLane(v);  if (s == v) use(s) } while (s != v)   →   use(v)
 *
 * The scalarised light loop is one too: there `s` is the least `v`.
 *
 * A turn in which the lane is not served changes nothing for it, so the lane may as well be served in the first.
 */
import type { Loop, Loops } from "../analysis/loops.js";
import { shapeOf } from "../analysis/shape.js";
import { Uses } from "../analysis/uses.js";
import type { Scalar } from "../ir/bits.js";
import type { Func } from "../ir/func.js";
import { accessOps } from "../ir/guest.js";
import type { Block, Inst } from "../ir/inst.js";
import { Effect, OpSet } from "../ir/op.js";
import { op } from "../ir/ops/index.js";
import { BOOL, isScalar, type ScalarType } from "../ir/types.js";
import { simplify } from "../opt/simplify/index.js";
import { overBudget } from "../support/budgets.js";
import { operationOf } from "./idioms/operations.js";

const BROADCASTS = new OpSet([op.readFirstLane, op.readLane, op.waveReduce]);
const EXTREMES: readonly unknown[] = [op.umin, op.umax, op.smin, op.smax];
const BUFFER_ACCESSES = accessOps("buffer");
const SCALAR_OFFSET = 4;
const NEEDS_SCALAR = new OpSet([op.descriptor, op.scalarLoad, op.scalarBufferLoad, op.bankLoad, op.switch]);
const SEEN_BY_OTHERS = new OpSet([
  ...accessOps("buffer", "global", "flat", "shared").members,
  op.texelStore,
  op.texelAtomic,
]);

/** Whether it gives the first operand of one of the lanes in which the second holds. */
export function picksLane(inst: Inst): boolean {
  return inst.op === op.readFirstLane || (inst.op === op.waveReduce && EXTREMES.includes(operationOf(inst)));
}

export function writesForOthers(fn: Func): Inst[] {
  return fn.withOp(SEEN_BY_OTHERS).filter((access) => access.op.effects & Effect.Writes);
}

/**
 * Lanes may also take turns so as not to race each other in memory. These are the offsets of the broadcasts in a loop that
 * writes, unless each write goes through what the broadcast chooses: a descriptor, a scalar offset or a callee.
 */
export function turnsAtMemory(fn: Func): Set<number> {
  const reads = fn.withOp(BROADCASTS);
  const writes = reads.length > 0 ? writesForOthers(fn) : [];
  const { loops } = shapeOf(fn);
  let uses: Uses | undefined;
  const takesTurns = (read: Inst): boolean => {
    const loop = loops.of(read.block!);
    const inLoop = loop ? writes.filter(({ block }) => loops.contains(loop, block!)) : [];
    if (inLoop.length === 0) return false;
    uses ??= new Uses(fn);
    const chosen = chosenBy(read, uses);
    const isChosen = (write: Inst): boolean => chosen.has(write) || chosen.has(write.args[1]!);
    return ![...chosen].some(({ op: opcode }) => opcode === op.switch) && !inLoop.every(isChosen);
  };
  return new Set(reads.filter(takesTurns).map(({ offset }) => offset));
}

/** The instructions that need a scalar, and get it from a broadcast. */
export function chosenBy(read: Inst, uses: Uses): Set<Inst> {
  const [derived, chosen] = [new Set([read]), new Set<Inst>()];
  for (const value of derived) {
    if (NEEDS_SCALAR.has(value.op)) chosen.add(value);
    else if (value.type === BOOL || (value !== read && value.op.effects !== Effect.None)) continue;
    if (overBudget("waterfallUses", derived.size)) continue;
    for (const user of uses.of(value)) {
      if (BUFFER_ACCESSES.has(user.op) && user.args[SCALAR_OFFSET] === value) chosen.add(user);
      derived.add(user);
    }
  }
  return chosen;
}

/** The broadcasts that waterfall loops wait for. `cannotRace` must vouch for one of each loop. */
export function findWaterfalls(fn: Func, cannotRace: (broadcast: Inst) => boolean): Inst[] {
  if (!fn.mayHave(BROADCASTS)) return [];
  const { loops } = shapeOf(fn);
  return loops.all
    .map((loop) => new IdleTurn(fn, loops, loop).readsAwaited())
    .filter((reads) => reads.some(cannotRace))
    .flat();
}

export function removeWaterfalls(fn: Func, cannotRace: (broadcast: Inst) => boolean): void {
  for (let round = 1; !overBudget("waterfallTests", round); round++) {
    const reads = findWaterfalls(fn, cannotRace);
    if (reads.length === 0) return;
    for (const read of reads) read.forward = read.args[0]!;
    simplify(fn);
  }
}

/** Follows a lane from a loop's header, past the first test of a broadcast against its own value, which it fails. */
class IdleTurn {
  /** What the phis, and the failed test, stand for on this way. */
  private readonly values = new Map<Inst, Inst>();
  private readonly matched: Inst[] = [];
  private readonly passed = new Set<Block>();

  constructor(
    private readonly fn: Func,
    private readonly loops: Loops,
    private readonly loop: Loop,
  ) {}

  /** The broadcasts of that test, if the lane then comes back to the header as it left it. */
  readsAwaited(): Inst[] {
    const { header } = this.loop;
    for (let block = header; !overBudget("waterfallBlocks", this.passed.add(block).size); ) {
      for (const { op: opcode, args } of block.insts) if (opcode === op.select) this.failIfMatch(args[0]!);
      const next = block.insts.some((inst) => inst.op.effects & Effect.Writes) ? undefined : this.successorOf(block);
      if (next === undefined) break;
      const incoming = next.phis.map((phi) => this.valueOf(phi.args[next.predecessors.indexOf(block)]!));
      if (next === header) return header.phis.every((phi, index) => incoming[index] === phi) ? this.matched : [];
      if (next.id <= block.id) break;
      for (const [index, phi] of next.phis.entries()) this.values.set(phi, incoming[index]!);
      block = next;
    }
    return [];
  }

  private successorOf({ terminator, successors }: Block): Block | undefined {
    if (terminator!.op !== op.branch) return terminator!.op === op.jump ? successors[0] : undefined;
    const condition = terminator!.args[0]!;
    this.failIfMatch(condition);
    const truth = this.bitsOf(condition, 1);
    if (truth !== undefined) return successors[truth ? 0 : 1];
    // A lane that comes to the broadcast has not left the loop before it, where it alone decides that.
    const [stays, other] = successors.filter((next) => this.loops.contains(this.loop, next));
    const looksAcross = ({ insts }: Block): boolean => insts.some((inst) => inst.op.effects & Effect.Convergent);
    return other || [...this.passed].some(looksAcross) ? undefined : stays;
  }

  private failIfMatch(condition: Inst): void {
    if (this.matched.length > 0) return;
    for (const truth of [true, false]) {
      const reads: Inst[] = [];
      // A broadcast from before the loop would give the same on every turn.
      if (
        !isMatch(condition, truth, reads) ||
        reads.length === 0 ||
        !reads.every((read) => this.passed.has(read.block!))
      )
        continue;
      this.matched.push(...reads);
      this.values.set(condition, this.fn.constant(BOOL, Number(!truth)));
      return;
    }
  }

  private valueOf(value: Inst, depth = 1): Inst {
    const condition = value.op === op.select ? this.bitsOf(value.args[0]!, depth + 1) : undefined;
    if (condition !== undefined) return this.valueOf(value.args[condition ? 1 : 2]!, depth + 1);
    return this.values.get(value) ?? value;
  }

  private bitsOf(start: Inst, depth: number): Scalar | undefined {
    if (overBudget("waterfallConditionDepth", depth)) return undefined;
    const value = this.valueOf(start, depth);
    if (value.op === op.constant) return op.constant.of(value);
    if (value.op.scalar === undefined || !isScalar(value.type)) return undefined;
    const operands = value.args.map((arg) => this.bitsOf(arg, depth + 1));
    if (operands.includes(undefined)) return undefined;
    const [a, b, c, d] = operands as [Scalar, Scalar, Scalar, Scalar];
    return value.op.scalar(value.args[0]!.type as ScalarType, value.type)(a, b, c, d);
  }
}

/** Whether `condition` has this truth exactly where some reads, which it lists, gave the lane's own values. */
function isMatch(condition: Inst, truth: boolean, matched: Inst[]): boolean {
  const [a, b] = condition.args as [Inst, Inst];
  if (condition.op === op.not) return isMatch(a, !truth, matched);
  if (condition.op === (truth ? op.and : op.or)) return isMatch(a, truth, matched) && isMatch(b, truth, matched);
  return condition.op === (truth ? op.ieq : op.ine) && (isReadOf(a, b, matched) || isReadOf(b, a, matched));
}

function isReadOf(read: Inst, own: Inst, matched: Inst[]): boolean {
  if (read === own) return true;
  if (read.op === op.pack64) {
    const halves = own.op === op.pack64 ? own.args : null;
    return read.args.every((word, at) => {
      const source = word.args[0];
      const isHalf = source?.op === (at ? op.high32 : op.low32) && source.args[0] === own;
      return isReadOf(word, isHalf ? source : (halves?.[at] ?? own), matched);
    });
  }
  if (!(picksLane(read) || read.op === op.readLane) || read.args[0] !== own) return false;
  matched.push(read);
  return true;
}
