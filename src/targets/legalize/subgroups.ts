/**
 * Reduces subgroup operations to ballots, votes, shuffles and the reductions that a target has.
 *
 *   inverseBallot m      →      (m[lane >> 5] >> (lane & 31)) & 1 != 0
 *   inclusive min x      →      loop over the active lanes up to this one: shuffle x, min
 */
import type { Builder } from "../../ir/builder.js";
import { loadBuiltIn } from "../../ir/built-ins.js";
import type { Inst } from "../../ir/inst.js";
import { annotationValue, type Module } from "../../ir/module.js";
import type { Literals, Op } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import { pathOf } from "../../ir/pointers.js";
import { REDUCTIONS } from "../../ir/reductions.js";
import { BOOL, scalarOf, shapedLike, U32, vectorType } from "../../ir/types.js";
import { BuiltIn, Decoration, GroupOperation } from "../../spirv-binary/enums.js";
import { classOf } from "../../spirv-binary/grammar.js";
import { fromParts, partsOf, splat } from "./values.js";

const MASK = vectorType(U32, 4);

/** Operations that only move a value between lanes. */
export const MOVES_BETWEEN_LANES: ReadonlySet<Op> = new Set<Op>([
  ...[op.subgroupBroadcastFirst, op.subgroupBroadcast, op.quadBroadcast, op.quadSwap],
  ...[op.subgroupShuffle, op.subgroupShuffleXor, op.subgroupShuffleUp, op.subgroupShuffleDown],
]);

const EQUALS = { bool: op.xnor, int: op.ieq, float: op.foeq };

export const isSubgroupOperation = (inst: Inst): boolean => classOf(inst.op.spirv) === "Non-Uniform";

/** For `rewrite`. The reductions and scans that `hasReduction` accepts stay. */
export function expandSubgroupOperation(
  inst: Inst,
  b: Builder,
  module: Module,
  hasReduction: (inst: Inst) => boolean,
): Inst | undefined {
  if (inst.op === op.load) return new Expander(module, b).laneMask(inst);
  if (REDUCTIONS.has(inst.op)) return hasReduction(inst) ? undefined : new Expander(module, b).reduceByLoop(inst);
  return isSubgroupOperation(inst) ? new Expander(module, b).expand(inst) : undefined;
}

class Expander {
  constructor(
    private readonly module: Module,
    private readonly b: Builder,
  ) {}

  expand(inst: Inst): Inst | undefined {
    const { b } = this;
    const [scope, value, index] = inst.args as [Inst, Inst, Inst];
    switch (inst.op) {
      case op.subgroupAllEqual: {
        const first = b.emit(op.subgroupBroadcastFirst, value.type, [scope, value]);
        const { kind } = scalarOf(value.type);
        const equal = b.emit(EQUALS[kind], shapedLike(value.type, BOOL), [value, first]);
        return b.emit(op.subgroupAll, BOOL, [scope, equal.type === BOOL ? equal : b.convert(op.allOf, BOOL, equal)]);
      }
      case op.subgroupInverseBallot:
        return this.bit(value, this.lane());
      case op.subgroupBallotBitExtract:
        return this.bit(value, b.bitcast(U32, index));
      case op.subgroupBallotBitCount: {
        const counts = b.op(op.bitCount, this.lanesBelow(value, this.scanEnd(inst)));
        return partsOf(b, counts).reduce((sum, count) => b.op(op.iadd, sum, count));
      }
      case op.subgroupBallotFindLsb:
      case op.subgroupBallotFindMsb:
        return this.findLane(this.lanesBelow(value, this.size()), inst.op === op.subgroupBallotFindLsb);
      case op.quadBroadcast:
        if (index.op === op.constant) return undefined;
        return this.shuffle(scope, value, b.op(op.bitOr, b.op(op.bitAnd, this.lane(), b.u32(~3)), index));
      default:
        return undefined;
    }
  }

  reduceByLoop(inst: Inst): Inst {
    const { b } = this;
    const [scope, value, clusterSize] = inst.args as [Inst, Inst, Inst | undefined];
    const [combine, identity] = REDUCTIONS.get(inst.op)!;
    const active = b.emit(op.subgroupBallot, MASK, [scope, b.bool(true)]);
    const [size, end, own] = [this.size(), this.scanEnd(inst), this.lane()];
    const start = splat(b, inst.type, b.fn.constant(scalarOf(inst.type), identity(scalarOf(inst.type))));
    return b.doWhile([start, b.u32(0)], (values) => {
      const [sum, lane] = values as [Inst, Inst];
      const isInRange = clusterSize ? b.op(op.ult, b.op(op.bitXor, lane, own), clusterSize) : b.op(op.ult, lane, end);
      const counts = b.and(this.bit(active, lane), isInRange);
      const next = b.op(op.iadd, lane, b.u32(1));
      const combined = b.op(combine, sum, this.shuffle(scope, value, lane));
      return { values: [b.select(counts, combined, sum), next], again: b.op(op.ult, next, size) };
    })[0]!;
  }

  /** The value of a load of one of the built-in lane masks. */
  laneMask(load: Inst): Inst | undefined {
    const { b } = this;
    const { global, indexes } = pathOf(load.args[0]!);
    const builtIn = annotationValue(global?.decorations ?? [], Decoration.BuiltIn) ?? 0;
    if (builtIn < BuiltIn.SubgroupEqMask || builtIn > BuiltIn.SubgroupLtMask) return undefined;
    const [lane, size] = [this.lane(), this.size()];
    const next = b.op(op.iadd, lane, b.u32(1));
    const ranges = [
      [lane, next],
      [lane, size],
      [next, size],
      [b.u32(0), next],
      [b.u32(0), lane],
    ];
    const [start, end] = ranges[builtIn - BuiltIn.SubgroupEqMask]!;
    const mask = this.lanesBelow(b.op(op.bitNot, this.prefix(start!)), end!);
    return indexes.length === 0 ? mask : b.emit(op.extractDynamic, load.type, [mask, indexes[0]!]);
  }

  private builtIn(builtIn: number): Inst {
    return this.b.bitcast(U32, loadBuiltIn(this.b, this.module, builtIn, U32));
  }

  private lane(): Inst {
    return this.builtIn(BuiltIn.SubgroupLocalInvocationId);
  }

  private size(): Inst {
    return this.builtIn(BuiltIn.SubgroupSize);
  }

  private shuffle(scope: Inst, value: Inst, lane: Inst): Inst {
    return this.b.emit(op.subgroupShuffle, value.type, [scope, value, lane]);
  }

  private bit(mask: Inst, lane: Inst): Inst {
    const { b } = this;
    const word = b.emit(op.extractDynamic, U32, [mask, b.op(op.lshr, lane, b.u32(5))]);
    return b.op(op.ine, b.op(op.ubfe, word, b.op(op.bitAnd, lane, b.u32(31)), b.u32(1)), b.u32(0));
  }

  /** The mask of the first `count` lanes. */
  private prefix(count: Inst): Inst {
    const { b } = this;
    const word = (index: number): Inst => {
      const bits = b.op(op.sclamp, b.op(op.isub, count, b.u32(32 * index)), b.u32(0), b.u32(32));
      return b.op(op.bfi, b.u32(0), b.u32(-1), b.u32(0), bits);
    };
    return fromParts(b, MASK, word);
  }

  private lanesBelow(mask: Inst, end: Inst): Inst {
    return this.b.op(op.bitAnd, mask, this.prefix(end));
  }

  /** One more than the last lane that takes part in this lane's result. */
  private scanEnd(inst: Inst): Inst {
    const operation = (inst.data as Literals)[0];
    if (operation === GroupOperation.ExclusiveScan) return this.lane();
    return operation === GroupOperation.InclusiveScan ? this.b.op(op.iadd, this.lane(), this.b.u32(1)) : this.size();
  }

  private findLane(mask: Inst, isLowest: boolean): Inst {
    const { b } = this;
    const words = [...partsOf(b, mask).entries()];
    return (isLowest ? words.reverse() : words).reduce((found, [index, word]) => {
      const lane = b.op(op.iadd, b.op(isLowest ? op.findLsb : op.findUMsb, word), b.u32(32 * index));
      return b.select(b.op(op.ine, word, b.u32(0)), lane, found);
    }, b.u32(-1));
  }
}
