/**
 * 16-bit floats. Most operations on them are done in f32 and rounded once more, which for a sum, product, quotient or
 * root gives the same result. A host with `shaderFloat16` does the commonest in its own 16-bit type.
 */

import { f16FromBits } from "../../../ir/bits.js";
import type { Inst } from "../../../ir/inst.js";
import { Rounding } from "../../../ir/ops/guest-float.js";
import { op } from "../../../ir/ops/index.js";
import { F16, F32, U32, vectorType } from "../../../ir/types.js";
import { type Arithmetic, fieldSource } from "../lift/arithmetic.js";

const F16X2 = vectorType(F16, 2);
const F32X2 = vectorType(F32, 2);

/** One half of a word, as an f16 if `narrow` and else as an f32. */
export function unpackHalf(b: Arithmetic, word: Inst, index: number, narrow: boolean): Inst {
  let [source, offset] = fieldSource(word, index * 16, 16);
  if (offset % 16 !== 0) [source, offset] = [word, index * 16];
  if (source.op === op.constant) return b.float(narrow ? F16 : F32, halfOf(source, offset));
  if (!b.features.shaderFloat16) return b.extract(b.convert(op.unpackHalf2x16, F32X2, source), offset / 16);
  const half = b.extract(b.bitcast(F16X2, source), offset / 16);
  return narrow ? half : b.convert(op.fconvert, F32, half);
}

/** Two floats of any width, each rounded to the nearest half, as a word. */
export function packHalves(b: Arithmetic, low: Inst, high: Inst = b.fn.zero(low.type)): Inst {
  if (!b.features.shaderFloat16) return b.emit(op.packHalves, U32, [low, high], Rounding.nearest);
  const halves = [low, high].map((value) => b.convert(op.fconvert, F16, value));
  return b.bitcast(U32, b.construct(F16X2, halves));
}

function halfOf(constant: Inst, offset: number): number {
  return f16FromBits(((constant.data as number) >>> offset) & 0xffff);
}
