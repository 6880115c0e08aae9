/** Exchanges within the quads of a fragment shader, which reach helper invocations as other shuffles need not. */
import type { Builder } from "../../ir/builder.js";
import type { Inst } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import { BOOL, F32, U32 } from "../../ir/types.js";
import { type Exchange, subgroupOp } from "./exchange.js";
import { hasBit } from "./place.js";
import { QUAD } from "./survey.js";

export function withQuadOperations(exchange: Exchange): Exchange {
  return {
    ...exchange,
    shuffleXor: (b, value, bits) =>
      bits < QUAD
        ? subgroupOp(b, op.quadSwap, value.type, [value, b.u32(bits - 1)])
        : exchange.shuffleXor(b, value, bits),
    quadBroadcast: (b, value, index) => subgroupOp(b, op.quadBroadcast, value.type, [value, b.u32(index)]),
  };
}

/**
 * A quad on a host with no subgroup operations. A fine derivative is the difference between two neighbours, and for
 * numbers of 16 bits it is exact.
 */
export function derivativeQuad(entry: Builder, fragCoord: Inst): Exchange {
  const [isRight, isLower] = [0, 1].map((axis) =>
    hasBit(entry, entry.convert(op.ftou, U32, entry.extract(fragCoord, axis)), entry.u32(0)),
  ) as [Inst, Inst];
  const weight = (b: Builder, condition: Inst, value: number): Inst => b.select(condition, b.u32(value), b.u32(0));
  const lane = entry.op(op.bitOr, weight(entry, isRight, 1), weight(entry, isLower, 2));

  const neighbourHalf = (b: Builder, half: Inst, axis: number): Inst => {
    const own = b.convert(op.utof, F32, half);
    const slope = b.op(axis === 0 ? op.dPdxFine : op.dPdyFine, own);
    const other = b.select(axis === 0 ? isRight : isLower, b.op(op.fsub, own, slope), b.op(op.fadd, own, slope));
    return b.convert(op.ftou, U32, other);
  };
  const neighbour = (b: Builder, value: Inst, axis: number): Inst => {
    if (value.type === BOOL) return b.op(op.ine, neighbourHalf(b, weight(b, value, 1), axis), b.u32(0));
    const word = b.bitcast(U32, value);
    const low = neighbourHalf(b, b.op(op.bitAnd, word, b.u32(0xffff)), axis);
    const high = neighbourHalf(b, b.op(op.lshr, word, b.u32(16)), axis);
    return b.bitcast(value.type, b.op(op.bitOr, low, b.op(op.shl, high, b.u32(16))));
  };
  const shuffleXor: Exchange["shuffleXor"] = (b, value, bits) =>
    [0, 1].reduce((moved, axis) => (bits & (1 << axis) ? neighbour(b, moved, axis) : moved), value);
  const shuffle: Exchange["shuffle"] = (b, value, from) => {
    const isAt = (bits: number): Inst => b.op(op.ieq, b.op(op.bitXor, lane, from), b.u32(bits));
    return [1, 2, 3].reduce((chosen, bits) => b.select(isAt(bits), shuffleXor(b, value, bits), chosen), value);
  };
  const ballot: Exchange["ballot"] = (b, condition) => {
    const own = b.op(op.shl, weight(b, condition, 1), lane);
    return [[0, 1].reduce((bits, axis) => b.op(op.bitOr, bits, neighbourHalf(b, bits, axis)), own)];
  };
  const any: Exchange["any"] = (b, condition) => b.op(op.ine, ballot(b, condition)[0]!, b.u32(0));
  const quadBroadcast = (b: Builder, value: Inst, index: number): Inst => shuffle(b, value, b.u32(index));
  return { width: QUAD, lane, any, ballot, broadcast: shuffle, shuffle, shuffleXor, quadBroadcast };
}
