import { Uses } from "../../../../analysis/uses.js";
import type { Builder } from "../../../../ir/builder.js";
import type { Func } from "../../../../ir/func.js";
import { guestAccessOf } from "../../../../ir/guest.js";
import { type Inst, resolve, type Variable } from "../../../../ir/inst.js";
import { Effect, OpSet } from "../../../../ir/op.js";
import { op } from "../../../../ir/ops/index.js";
import { rewrite } from "../../../../ir/rewrite.js";
import { constructSsa } from "../../../../opt/ssa.js";
import type { Tracer } from "../../../../resources/trace/tracer.js";
import { ActiveLanes } from "../../../../simt/idioms/active.js";
import { amdOp } from "../../ops.js";
import { provenInRange } from "./in-range.js";
import { APPLY, type Match, Matcher, type Result } from "./match.js";

const ATOMICS = new OpSet([op.bufferAtomic, op.globalAtomic, op.flatAtomic, op.sharedAtomic, op.scratchAtomic]);

interface Aggregate extends Match {
  atomic: Inst;
  mask: Inst;
  /** To be called once the rewrite is kept. */
  commit?: () => void;
}

/** The masks must be booleans. */
export function findAggregates(fn: Func, waveSize: number, tracer: () => Tracer, sharedBytes: number): Aggregate[] {
  let uses: Uses | undefined;
  const lazyUses = (): Uses => {
    uses ??= new Uses(fn);
    return uses;
  };
  return fn.withOp(ATOMICS).flatMap((atomic) => {
    const predicate = atomic.args[0]!;
    const apply = APPLY[guestAccessOf(atomic)!.atomic!];
    for (const mask of apply && predicate.op === op.and ? predicate.args : []) {
      const matcher = new Matcher(fn, atomic, new ActiveLanes(mask, waveSize), apply!);
      const match = matcher.match(lazyUses);
      if (match === null) continue;
      if (match.results.length === 0) return [{ ...match, atomic, mask }];
      const commit = provenInRange(atomic, tracer(), sharedBytes, (value) => matcher.inFirstLane(value));
      if (commit) return [{ ...match, atomic, mask, commit }];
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
