/** The ways in which the host's invocations can pass values to each other. */
import type { Builder } from "../../ir/builder.js";
import type { Inst } from "../../ir/inst.js";
import type { Op } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import { BOOL, type Type, U32, vectorType } from "../../ir/types.js";
import { Scope } from "../../spirv-binary/enums.js";

/** A group of `width` invocations, numbered by `lane`. */
export interface Exchange {
  readonly width: number;
  readonly lane: Inst;
  any(b: Builder, condition: Inst): Inst;
  /** A bit for each invocation, in one word, or in two for a width of 64. */
  ballot(b: Builder, condition: Inst): Inst[];
  /** The value of the invocation `from`, on which all agree. */
  broadcast(b: Builder, value: Inst, from: Inst): Inst;
  /** The value of the first active invocation, where there is a direct way to get it. */
  first?(b: Builder, value: Inst): Inst;
  shuffle(b: Builder, value: Inst, from: Inst): Inst;
  shuffleXor(b: Builder, value: Inst, bits: number): Inst;
  /** A reduction or scan by one of the host's own operations. */
  combine?(b: Builder, opcode: Op, kind: number, value: Inst, identity: Inst): Inst;
  /** The host's subgroup, where this group is several. */
  readonly part?: Exchange;
  /** The value of one invocation of the quad. Present where quads have operations of their own. */
  quadBroadcast?(b: Builder, value: Inst, index: number): Inst;
}

/** An invocation on its own. */
export function alone(b: Builder): Exchange {
  const itself = (_: Builder, value: Inst): Inst => value;
  return {
    width: 1,
    lane: b.u32(0),
    any: itself,
    ballot: (at, condition) => [at.select(condition, at.u32(1), at.u32(0))],
    broadcast: itself,
    first: itself,
    shuffle: itself,
    shuffleXor: itself,
  };
}

export function subgroupOp(b: Builder, opcode: Op, type: Type, args: Inst[], data: unknown = null): Inst {
  return b.emit(opcode, type, [b.u32(Scope.Subgroup), ...args], data);
}

function ballotWords(b: Builder, condition: Inst): Inst {
  return subgroupOp(b, op.subgroupBallot, vectorType(U32, 4), [condition]);
}

export function wholeSubgroup(width: number, lane: Inst): Exchange {
  return {
    width,
    lane,
    any: (b, condition) => subgroupOp(b, op.subgroupAny, BOOL, [condition]),
    ballot(b, condition) {
      const words = ballotWords(b, condition);
      return (width > 32 ? [0, 1] : [0]).map((index) => b.extract(words, index));
    },
    broadcast: (b, value, from) => subgroupOp(b, op.subgroupBroadcast, value.type, [value, from]),
    first: (b, value) => subgroupOp(b, op.subgroupBroadcastFirst, value.type, [value]),
    shuffle: (b, value, from) => subgroupOp(b, op.subgroupShuffle, value.type, [value, from]),
    shuffleXor: (b, value, bits) => subgroupOp(b, op.subgroupShuffleXor, value.type, [value, b.u32(bits)]),
    combine: (b, opcode, kind, value) => subgroupOp(b, opcode, value.type, [value], [kind]),
  };
}

/** One wave's part of a subgroup that holds several. Each part may be somewhere else in the code. */
export function subgroupSlice(entry: Builder, width: number, subgroupSize: number, hostLane: Inst): Exchange {
  const start = entry.op(op.bitAnd, hostLane, entry.u32(-width));
  const whole = wholeSubgroup(width, hostLane);
  const shuffle: Exchange["shuffle"] = (b, value, from) => whole.shuffle(b, value, b.op(op.bitOr, start, from));
  const ballot: Exchange["ballot"] = (b, condition) => {
    const words = ballotWords(b, condition);
    const firstWord = b.op(op.lshr, start, b.u32(5));
    const word = (index: number): Inst =>
      b.emit(op.extractDynamic, U32, [words, b.op(op.bitOr, firstWord, b.u32(index))]);
    return width > 32 ? [word(0), word(1)] : [word(0)];
  };
  const any: Exchange["any"] = (b, condition) => {
    const either = ballot(b, condition).reduce((low, high) => b.op(op.bitOr, low, high));
    return b.op(op.ine, either, b.u32(0));
  };
  const combine: Exchange["combine"] = (b, opcode, kind, value, identity) => {
    let result = identity;
    for (let first = 0; first < subgroupSize; first += width) {
      const isOwn = b.op(op.ieq, start, b.u32(first));
      result = b.select(isOwn, whole.combine!(b, opcode, kind, b.select(isOwn, value, identity), identity), result);
    }
    return result;
  };
  const lane = entry.op(op.bitAnd, hostLane, entry.u32(width - 1));
  return { width, lane, any, ballot, combine, broadcast: shuffle, shuffle, shuffleXor: whole.shuffleXor };
}
