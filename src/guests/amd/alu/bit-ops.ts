/** Bit counting and bit fields, at 32 and 64 bits, for the scalar and the vector ALU alike. */

import type { Inst } from "../../../ir/inst.js";
import { op } from "../../../ir/ops/index.js";
import { type Arithmetic, constantOf, widthOf } from "../lift/arithmetic.js";

export function countOnes(b: Arithmetic, x: Inst): Inst {
  if (widthOf(x) === 32) return b.op(op.bitCount, x);
  return b.add(countOnes(b, b.low32(x)), countOnes(b, b.high32(x)));
}

export function reverseBits(b: Arithmetic, x: Inst): Inst {
  if (widthOf(x) === 32) return b.op(op.bitReverse, x);
  return b.pack64(reverseBits(b, b.high32(x)), reverseBits(b, b.low32(x)));
}

/** -1 where no bit is set, which is the greatest unsigned number and stays so under `| 32`. */
export function trailingZeros(b: Arithmetic, x: Inst): Inst {
  if (widthOf(x) === 32) return b.op(op.findLsb, x);
  return b.on(op.umin, trailingZeros(b, b.low32(x)), b.bitOr(trailingZeros(b, b.high32(x)), 32));
}

/** -1 where no bit is set. */
export function leadingZeros(b: Arithmetic, x: Inst): Inst {
  if (widthOf(x) === 32) return b.pick(b.eq(x, 0), -1, b.sub(31, b.op(op.findUMsb, x)));
  return b.on(op.umin, leadingZeros(b, b.high32(x)), b.bitOr(leadingZeros(b, b.low32(x)), 32));
}

/** How many bits at the top equal the sign, or -1 where all do. */
export function leadingSignBits(b: Arithmetic, x: Inst): Inst {
  return leadingZeros(b, b.bitXor(x, b.ashr(x, widthOf(x) - 1)));
}

/** `offset` is below the width. A field that would pass the top ends there. */
export function extractField(b: Arithmetic, x: Inst, offset: Inst, count: Inst, signed: boolean): Inst {
  const width = widthOf(x);
  const length = b.on(op.umin, count, b.sub(width, offset));
  if (width === 32) {
    const [at, bits] = [constantOf(offset), constantOf(length)];
    if (at !== undefined && bits !== undefined) return bits === 0 ? b.u32(0) : b.extend(x, at, bits, signed);
    return b.op(signed ? op.sbfe : op.ubfe, x, offset, length);
  }
  const atTop = b.shl(x, b.sub(width, b.add(offset, length)));
  const rest = b.sub(width, length);
  return b.pick(b.eq(length, 0), 0, signed ? b.ashr(atTop, rest) : b.lshr(atTop, rest));
}

/** `count` ones, from bit `offset`. */
export function fieldMask(b: Arithmetic, one: Inst, count: Inst, offset: Inst): Inst {
  return b.shl(b.add(b.shl(one, count), -1), offset);
}

/** A constant of `x`'s type that repeats one hexadecimal digit. */
function repeated(b: Arithmetic, x: Inst, digit: bigint): Inst {
  return b.int(x.type, digit * 0x1111111111111111n);
}

/** Sets the lowest bit of each group of four that has any bit set, and clears the others. */
function anyInQuads(b: Arithmetic, x: Inst): Inst {
  const pairs = b.bitOr(x, b.lshr(x, 1));
  return b.bitAnd(b.bitOr(pairs, b.lshr(pairs, 2)), repeated(b, x, 1n));
}

export function wholeQuads(b: Arithmetic, x: Inst): Inst {
  return b.mul(anyInQuads(b, x), 15);
}

/** One bit for each group of four. */
export function quadMask(b: Arithmetic, x: Inst): Inst {
  if (widthOf(x) === 64) {
    return b.pack64(b.bitOr(quadMask(b, b.low32(x)), b.shl(quadMask(b, b.high32(x)), 8)), b.u32(0));
  }
  const gather = (bits: Inst, by: number, keep: number): Inst => b.bitAnd(b.bitOr(bits, b.lshr(bits, by)), keep);
  return gather(gather(gather(anyInQuads(b, x), 3, 0x03030303), 6, 0x000f000f), 12, 0xff);
}

/** Each bit of a word, twice. */
export function replicateBits(b: Arithmetic, x: Inst): Inst {
  const spread = (bits: Inst, by: number, keep: number): Inst => b.bitAnd(b.bitOr(bits, b.shl(bits, by)), keep);
  const doubled = (half: Inst): Inst =>
    b.mul(spread(spread(spread(spread(half, 8, 0x00ff00ff), 4, 0x0f0f0f0f), 2, 0x33333333), 1, 0x55555555), 3);
  return b.pack64(doubled(b.field(x, 0, 16)), doubled(b.field(x, 16, 16)));
}

/** Whether `x + y` passes the range of a signed word. For a difference, give the complement of `y`. */
export function addOverflows(b: Arithmetic, x: Inst, y: Inst, sum: Inst): Inst {
  return b.slt(b.bitAnd(b.bitXor(x, sum), b.bitXor(y, sum)), 0);
}
