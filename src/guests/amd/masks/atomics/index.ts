/**
 * Undoes wave-aggregated atomics. Compilers let one lane apply the sum of all the lanes' operands, and hand each lane
 * its share of the result. The host's compiler will do that for its own wave.
 *
 *   if (first lane) r = atomicAdd(p, sum(v));  x = readFirstLane(r) + scan(v)   →   x = atomicAdd(p, v)
 *
 * Any other use of `r` reads a poisoned value, so the result is right only if the lanes pass then succeeds.
 */
import { shapeOf } from "../../../../analysis/shape.js";
import { Uses } from "../../../../analysis/uses.js";
import type { Builder } from "../../../../ir/builder.js";
import { keepOnlySuccessor } from "../../../../ir/cfg.js";
import type { Func } from "../../../../ir/func.js";
import { guestAccessOf } from "../../../../ir/guest.js";
import { type Block, type Inst, resolve, type Variable } from "../../../../ir/inst.js";
import { Effect, OpSet } from "../../../../ir/op.js";
import { op } from "../../../../ir/ops/index.js";
import { rewrite } from "../../../../ir/rewrite.js";
import { BOOL } from "../../../../ir/types.js";
import { constructSsa } from "../../../../opt/ssa.js";
import { amdOp } from "../../ops.js";
import { APPLY, type Match, Matcher, type Result } from "./match.js";
import { Slice } from "./slice.js";

const ATOMICS = new OpSet([op.bufferAtomic, op.globalAtomic, op.flatAtomic, op.sharedAtomic, op.scratchAtomic]);

interface Aggregate extends Match {
  atomic: Inst;
  mask: Inst;
}

/** The masks must be booleans. `varying` flags the values that differ by lane. */
export function findAggregates(fn: Func, waveSize: number, varying: Uint8Array): Aggregate[] {
  const atomics = fn.withOp(ATOMICS).filter(mayBeAggregated);
  if (atomics.length === 0) return [];
  const uses = new Uses(fn);
  const dominators = shapeOf(fn).dominators;
  return atomics.flatMap((atomic) => {
    const predicate = atomic.args[0]!;
    const apply = APPLY[guestAccessOf(atomic)!.atomic!]!;
    const differs = (value: Inst): boolean =>
      value.op === op.undef || (varying[value.id] === 1 && !(isPlainLoad(value) && value.args[0] === predicate));
    for (const mask of predicate.op === op.and ? predicate.args : [fn.constant(BOOL, 1)]) {
      const slice = new Slice(atomic, mask, waveSize, differs);
      const match = slice.crossesLanes(predicate) ? new Matcher(fn, slice, apply, uses, dominators).match() : null;
      if (match !== null) return [{ ...match, atomic, mask }];
    }
    return [];
  });
}

/** LLVM sinks the load of a uniform operand to where only the elected lane runs. */
function isPlainLoad(inst: Inst): boolean {
  return guestAccessOf(inst)?.kind === "load" && (inst.op.effects & Effect.Varies) === 0;
}

function mayBeAggregated(inst: Inst): boolean {
  const kind = guestAccessOf(inst)?.atomic;
  return kind !== undefined && kind in APPLY;
}

export function undoAggregates(fn: Func, aggregates: readonly Aggregate[]): void {
  const atomics = new Map<Inst, [Aggregate, Variable]>();
  const results = new Map<Inst, [Result, Variable]>();
  const widened = new Map<Inst, Inst>();
  for (const aggregate of aggregates) {
    const own = fn.addVariable(aggregate.atomic.type, "result");
    atomics.set(aggregate.atomic, [aggregate, own]);
    for (const result of aggregate.results) results.set(result.value, [result, own]);
    widened.set(aggregate.atomic.args[0]!, aggregate.mask);
    for (const loop of aggregate.loops) cutLoop(fn, loop);
  }
  rewrite(fn, (inst, b) => {
    if (atomics.has(inst)) return emitForEachLane(b, ...atomics.get(inst)!);
    if (results.has(inst)) return emitResult(b, ...results.get(inst)!);
    // A lane is elected wherever any is active. What it alone does keeps its own predicate.
    const isWidened = inst.op === op.mask || inst.op === op.anyLane || inst.op === op.memoryFence;
    const mask = widened.get(inst.args[0]!);
    if (mask !== undefined && isWidened) inst.args[0] = mask;
    if (mask !== undefined && isPlainLoad(inst)) inst.args = [mask, ...sharedAddress(b, inst.args.slice(1), mask)];
    return undefined;
  });
  constructSsa(fn);
}

/** Leaves one turn of a loop over the lanes, on poisoned values. */
function cutLoop(fn: Func, block: Block): void {
  keepOnlySuccessor(fn, block, block.successors.find((next) => next !== block)!);
  for (const phi of block.phis) {
    fn.changeOp(phi, amdOp.poison);
    phi.args = [];
  }
  block.insts = [...block.phis, ...block.insts];
  block.phis = [];
}

/** All lanes must share the elected lane's address, which the lanes pass proves as it removes these reads. */
function sharedAddress(b: Builder, parts: readonly Inst[], mask: Inst): Inst[] {
  return parts.map((part) =>
    part.type.kind === "int" && part.op !== op.descriptor ? b.op(op.readFirstLane, part, mask) : part,
  );
}

function emitForEachLane(b: Builder, { atomic, mask, operand }: Aggregate, own: Variable): Inst {
  const [low, high] = operand.map(resolve);
  const address = sharedAddress(b, atomic.args.slice(1, -1), mask);
  b.setVar(own, b.emit(atomic.op, atomic.type, [mask, ...address, high ? b.pack64(low!, high) : low!], atomic.data));
  return b.emit(amdOp.poison, atomic.type, []);
}

function emitResult(b: Builder, { part, addend }: Result, own: Variable): Inst {
  const whole = b.getVar(own);
  const value = part === "whole" ? whole : part === "low" ? b.low32(whole) : b.high32(whole);
  return addend === null ? value : b.op(op.iadd, value, resolve(addend));
}
