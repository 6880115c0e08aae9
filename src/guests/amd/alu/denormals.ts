/**
 * Flushing f32 denormals where the guest's mode does. That costs three instructions, and compilers choose the mode for
 * speed, not for its results. So unless the host asks for `exactDenormals`, only constants are flushed, and the
 * results of the instructions that compilers emit for no other reason.
 */

import { f32ToBits } from "../../../ir/bits.js";
import type { Inst } from "../../../ir/inst.js";
import { F32, U32 } from "../../../ir/types.js";
import type { Instruction } from "../isa/instruction.js";
import { INLINE_FLOATS, Operand } from "../isa/operands.js";
import { constantOf } from "../lift/arithmetic.js";
import type { Lifter } from "../lift/lifter.js";
import { MODE } from "../lift/scalar-registers.js";

/** The bits of MODE that let f32 denormals in and out. */
const Keeps = { sources: 4, results: 5 } as const;

const EXPONENT = f32ToBits(Number.POSITIVE_INFINITY);
const SIGN = f32ToBits(-0);
const ONE = Operand.firstFloat + INLINE_FLOATS.indexOf(1);
const ALWAYS_FLUSHES = /^v_ma(c|d|dmk|dak)_(legacy_)?f32$/;

function flushed(cx: Lifter, inst: Instruction, word: Inst, keepingBit: number): Inst {
  const { b } = cx;
  const keeps = ALWAYS_FLUSHES.test(inst.name) ? b.bool(false) : b.ne(b.field(cx.scalars.read(MODE), keepingBit, 1), 0);
  return b.select(b.or(keeps, b.ne(b.bitAnd(word, EXPONENT), 0)), word, b.bitAnd(word, SIGN));
}

/** `1 × x` and `max(x, x)`. */
function canonicalizes({ name, src0, src1, neg, abs, clamp, omod }: Instruction): boolean {
  if (neg !== 0 || abs !== 0 || clamp || omod !== 0) return false;
  return name === "v_mul_f32" ? src0 === ONE : name === "v_max_f32" && src0 === src1;
}

/** The bits of a source as an f32. */
export function floatSource(cx: Lifter, inst: Instruction, word: Inst): Inst {
  const known = constantOf(word);
  const mayFlush = known === undefined ? cx.host.exactDenormals : (known & EXPONENT) === 0 && (known & ~SIGN) !== 0;
  const flushes = mayFlush && cx.state.rsrc1 !== undefined && !inst.name.includes("_class_");
  return cx.b.bitcast(F32, flushes ? flushed(cx, inst, word, Keeps.sources) : word);
}

/** The bits of an f32 result. */
export function floatResult(cx: Lifter, inst: Instruction, value: Inst): Inst {
  const word = cx.b.bitcast(U32, value);
  const flushes = cx.state.rsrc1 !== undefined && (cx.host.exactDenormals || canonicalizes(inst));
  return flushes ? flushed(cx, inst, word, Keeps.results) : word;
}
