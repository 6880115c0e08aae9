import { Uses } from "../../../../analysis/uses.js";
import type { Builder } from "../../../../ir/builder.js";
import { keepOnlySuccessor } from "../../../../ir/cfg.js";
import type { Func } from "../../../../ir/func.js";
import { guestAccessOf } from "../../../../ir/guest.js";
import { type Block, type Inst, resolve, type Variable } from "../../../../ir/inst.js";
import { Effect, OpSet } from "../../../../ir/op.js";
import { op } from "../../../../ir/ops/index.js";
import { rewrite } from "../../../../ir/rewrite.js";
import { constructSsa } from "../../../../opt/ssa.js";
import { amdOp } from "../../ops.js";
import { ActiveLanes } from "./election.js";
import { APPLY, type Match, Matcher, type Result } from "./match.js";

const ATOMICS = new OpSet([op.bufferAtomic, op.globalAtomic, op.flatAtomic, op.sharedAtomic, op.scratchAtomic]);

interface Aggregate extends Match {
  atomic: Inst;
  mask: Inst;
}

/** The masks must be booleans. */
export function findAggregates(fn: Func, waveSize: number): Aggregate[] {
  let uses: Uses | undefined;
  const lazyUses = (): Uses => {
    uses ??= new Uses(fn);
    return uses;
  };
  return fn.withOp(ATOMICS).flatMap((atomic) => {
    const predicate = atomic.args[0]!;
    const apply = APPLY[guestAccessOf(atomic)!.atomic!];
    for (const mask of apply && predicate.op === op.and ? predicate.args : []) {
      const match = new Matcher(fn, atomic, new ActiveLanes(mask, waveSize), apply!).match(lazyUses);
      if (match !== null) return [{ ...match, atomic, mask }];
    }
    return [];
  });
}

/** LLVM sinks the load of a uniform operand to where only the elected lane runs. */
function isPlainLoad(inst: Inst): boolean {
  return guestAccessOf(inst)?.kind === "load" && (inst.op.effects & Effect.Varies) === 0;
}

export function undoAggregates(fn: Func, aggregates: readonly Aggregate[]): void {
  const atomics = new Map<Inst, [Aggregate, Variable]>();
  const results = new Map<Inst, [Result, Inst, Variable]>();
  const widened = new Map<Inst, Inst>();
  const firstWrites = new Map<Inst, Inst>();
  for (const aggregate of aggregates) {
    const own = fn.addVariable(aggregate.atomic.type, "result");
    atomics.set(aggregate.atomic, [aggregate, own]);
    for (const result of aggregate.results) results.set(result.value, [result, aggregate.mask, own]);
    for (const write of aggregate.firstWrites) firstWrites.set(write, aggregate.mask);
    widened.set(aggregate.atomic.args[0]!, aggregate.mask);
    for (const loop of aggregate.loops) cutLoop(fn, loop);
  }
  rewrite(fn, (inst, b) => {
    if (atomics.has(inst)) return emitForEachLane(b, ...atomics.get(inst)!);
    if (results.has(inst)) return emitResult(b, ...results.get(inst)!);
    if (firstWrites.has(inst)) inst.args[0] = b.and(firstWrites.get(inst)!, inst.args[0]!);
    // A lane is elected wherever any is active. What it alone does keeps its own predicate.
    const isWidened = inst.op === op.mask || inst.op === op.anyLane || inst.op === op.memoryFence;
    const mask = widened.get(inst.args[0]!);
    if (mask !== undefined && isWidened) inst.args[0] = mask;
    if (mask !== undefined && isPlainLoad(inst)) inst.args = [mask, ...shared(b, inst.args.slice(1), mask)];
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

/** All lanes must share the elected lane's values, which the lanes pass proves as it removes these reads. */
function shared(b: Builder, parts: readonly Inst[], mask: Inst): Inst[] {
  return parts.map((part) =>
    part.type.kind === "int" && part.op !== op.descriptor ? b.op(op.readFirstLane, part, mask) : part,
  );
}

function emitForEachLane(b: Builder, { atomic, mask, operand, isShared }: Aggregate, own: Variable): Inst {
  const [low, high] = isShared ? shared(b, operand.map(resolve), mask) : operand.map(resolve);
  const address = shared(b, atomic.args.slice(1, -1), mask);
  b.setVar(own, b.emit(atomic.op, atomic.type, [mask, ...address, high ? b.pack64(low!, high) : low!], atomic.data));
  return b.emit(amdOp.poison, atomic.type, []);
}

/** The proof says nothing of what an inactive lane has there. */
function emitResult(b: Builder, { value, addends }: Result, mask: Inst, own: Variable): Inst {
  const sum = addends.reduce((total, addend) => b.op(op.iadd, total, resolve(addend)), b.getVar(own));
  return b.emit(op.masked, value.type, [resolve(mask), sum, b.emit(amdOp.poison, value.type, [])]);
}
