/** Where a guest lane lies in its wave, and what follows from that alone. */
import type { Builder } from "../../ir/builder.js";
import type { Inst } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import { U32 } from "../../ir/types.js";

/** One of the `span` lanes from `first` on. Only `lane`, which counts from `first`, is left to run time. */
export interface Place {
  readonly first: number;
  readonly span: number;
  readonly lane: Inst;
}

export function laneId(b: Builder, { first, lane }: Place): Inst {
  return b.op(op.bitOr, lane, b.u32(first));
}

export function hasBit(b: Builder, word: Inst, index: Inst): Inst {
  return b.op(op.ine, b.op(op.bitAnd, b.op(op.lshr, word, index), b.u32(1)), b.u32(0));
}

/** Whether the lane is one of those for which `test` holds. It is given lanes that count from `first`. */
export function isAmong(b: Builder, { span, lane }: Place, test: (lane: number) => boolean): Inst {
  const members = Array.from({ length: span }, (_, index) => index).filter(test);
  if (members.length === 0 || members.length === span) return b.bool(members.length > 0);
  const [low, high] = [0, 1].map((half) =>
    b.u32(members.reduce((word, member) => (member >> 5 === half ? word | (1 << member) : word), 0)),
  );
  return span > 32 ? bitOfPair(b, low!, high!, lane) : hasBit(b, low!, lane);
}

function bitOfPair(b: Builder, low: Inst, high: Inst, lane: Inst): Inst {
  return hasBit(b, b.select(b.op(op.ult, lane, b.u32(32)), low, high), b.op(op.bitAnd, lane, b.u32(31)));
}

export function laneBit(b: Builder, place: Place, mask: Inst): Inst {
  const { first, span, lane } = place;
  if (mask.op === op.constant) {
    return isAmong(b, place, (index) => ((BigInt(op.constant.of(mask)) >> BigInt(first + index)) & 1n) === 1n);
  }
  if (mask.type === U32) return hasBit(b, mask, laneId(b, place));
  if (span > 32) return bitOfPair(b, b.low32(mask), b.high32(mask), lane);
  return hasBit(b, first < 32 ? b.low32(mask) : b.high32(mask), b.op(op.bitOr, lane, b.u32(first & 31)));
}

/** The bits of `word`, which is the low or high `half` of a mask, that belong to lanes below this one. */
export function countBelow(b: Builder, place: Place, word: Inst, half: number): Inst {
  const { first, span, lane } = place;
  if (span <= 32 && first >> 5 !== half) return first >> 5 > half ? b.op(op.bitCount, word) : b.u32(0);
  const inWord = span > 32 ? b.op(op.bitAnd, lane, b.u32(31)) : b.op(op.bitOr, lane, b.u32(first & 31));
  const below = b.op(op.bitAnd, word, b.op(op.isub, b.op(op.shl, b.u32(1), inWord), b.u32(1)));
  const count = word === b.u32(-1) ? inWord : b.op(op.bitCount, below);
  if (span <= 32) return count;
  const isLow = b.op(op.ult, lane, b.u32(32));
  return half === 0 ? b.select(isLow, count, b.op(op.bitCount, word)) : b.select(isLow, b.u32(0), count);
}
