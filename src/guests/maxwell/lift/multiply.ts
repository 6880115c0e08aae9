/**
 * Integer multiplication. XMAD multiplies 16 bits by 16, and its runs come back as the multiplication they make:
 *
 *   XMAD          t, a,    b,    c
 *   XMAD.MRG      m, a,    b.H1, RZ
 *   XMAD.PSL.CBCC r, a.H1, m.H1, t     →   r = a × b + c
 *
 * Where b has only 16 bits, the run is the first of these and `XMAD.PSL r, a.H1, b, t`.
 */
import type { Builder } from "../../../ir/builder.js";
import { possibleBits } from "../../../ir/identities/integer.js";
import type { Inst } from "../../../ir/inst.js";
import { op } from "../../../ir/ops/index.js";
import type { Instruction, Operand } from "../isa/instruction.js";
import { setSum, term } from "./add.js";
import { setIntegerResult } from "./conditions.js";
import type { Context, Lifts } from "./context.js";

function product(cx: Context, instruction: Instruction): Inst {
  const { b } = cx;
  const x = cx.word(instruction.operands[1]!);
  const y = cx.word(instruction.operands[2]!);
  if (!instruction.has("HI")) return b.op(op.imul, x, y);
  const signedX = instruction.choice("signA") === "S32";
  const signedY = instruction.choice("signB") === "S32";
  if (signedX === signedY) return b.op(signedX ? op.smulHigh : op.umulHigh, x, y);
  // A negative factor, read as unsigned, is 2^32 too large.
  const excess = b.op(op.bitAnd, b.op(op.ashr, signedX ? x : y, b.u32(31)), signedX ? y : x);
  return b.op(op.isub, b.op(op.umulHigh, x, y), excess);
}

function multiply(cx: Context, instruction: Instruction): void {
  setIntegerResult(cx, instruction, product(cx, instruction));
}

function multiplyAdd(cx: Context, instruction: Instruction): void {
  const [, , y, addend] = instruction.operands;
  setSum(cx, instruction, term(cx, y!, product(cx, instruction)), term(cx, addend!));
}

function halfOf(b: Builder, word: Inst, operand: Operand, signed: boolean): Inst {
  if (operand.part === "H1") return b.op(signed ? op.ashr : op.lshr, word, b.u32(16));
  return signed ? b.op(op.sbfe, word, b.u32(0), b.u32(16)) : b.op(op.bitAnd, word, b.u32(0xffff));
}

function addendOf(b: Builder, mode: string, addend: Inst, x: Inst, y: Inst, wholeY: Inst): Inst {
  if (mode === "CLO") return b.op(op.bitAnd, addend, b.u32(0xffff));
  if (mode === "CHI") return b.op(op.lshr, addend, b.u32(16));
  if (mode === "CBCC") return b.op(op.iadd, addend, b.op(op.shl, wholeY, b.u32(16)));
  if (mode !== "CSFU") return addend;
  // The sign fix-up of a wide signed product: 2^16 less for each negative factor, unless the product is zero.
  const signs = b.op(op.iadd, b.op(op.ashr, x, b.u32(31)), b.op(op.ashr, y, b.u32(31)));
  const nonzero = b.and(b.op(op.ine, x, b.u32(0)), b.op(op.ine, y, b.u32(0)));
  return b.select(nonzero, b.op(op.iadd, addend, b.op(op.shl, signs, b.u32(16))), addend);
}

/** Names an unsigned XMAD by the halves that it takes and its modifiers, as in `H1 H0 PSL C32`. */
function shapeOf(instruction: Instruction): string | undefined {
  const unsigned = instruction.choice("signA") === "U16" && instruction.choice("signB") === "U16";
  if (!unsigned || instruction.has("X") || instruction.has("CC")) return undefined;
  const [, x, y] = instruction.operands;
  const flags = `${instruction.has("PSL") ? "PSL " : ""}${instruction.has("MRG") ? "MRG " : ""}`;
  return `${x!.part} ${y!.part ?? "H0"} ${flags}${instruction.choice("addend")}`;
}

/** The whole product, where this XMAD ends a run. */
function completeRun(cx: Context, shape: string | undefined, x: Inst, y: Inst, addend: Inst): Inst | undefined {
  const low = cx.partialProducts.get(addend);
  const merge = cx.partialProducts.get(y);
  let factor: Inst | undefined;
  if (shape === "H1 H1 PSL CBCC" && merge?.merged && merge.x === x) factor = merge.y;
  if (shape === "H1 H0 PSL C32" && possibleBits(y) >>> 16 === 0) factor = y;
  if (!factor || !low || low.merged) return undefined;
  const sameFactors = (low.x === x && low.y === factor) || (low.y === x && low.x === factor);
  return sameFactors ? cx.b.op(op.iadd, cx.b.op(op.imul, x, factor), low.addend) : undefined;
}

function shortMultiplyAdd(cx: Context, instruction: Instruction): void {
  const { b } = cx;
  const [, first, second, third] = instruction.operands;
  const x = cx.word(first!);
  const y = cx.word(second!);
  const addend = cx.word(third!);
  const shape = shapeOf(instruction);
  const whole = completeRun(cx, shape, x, y, addend);
  if (whole) {
    cx.setResult(instruction, whole);
    return;
  }
  const halfX = halfOf(b, x, first!, instruction.choice("signA") === "S16");
  const halfY = halfOf(b, y, second!, instruction.choice("signB") === "S16");
  const shifted = b.op(op.shl, b.op(op.imul, halfX, halfY), b.u32(instruction.has("PSL") ? 16 : 0));
  const added = addendOf(b, instruction.choice("addend")!, addend, halfX, halfY, y);
  setSum(cx, instruction, term(cx, first!, shifted), term(cx, third!, added));
  const destination = instruction.operands[0]!;
  if (instruction.has("MRG")) cx.setResult(instruction, b.op(op.bfi, cx.word(destination), y, b.u32(16), b.u32(16)));
  const merged = shape === "H0 H1 MRG C32" && addend === b.u32(0);
  const result = cx.registers.peek(destination.register);
  // A result that folded to an older value, such as a constant, says nothing of this instruction.
  if ((merged || shape === "H0 H0 C32") && result.offset === b.offset) {
    cx.partialProducts.set(result, { merged, x, y, addend });
  }
}

export const multiplicationLifts: Lifts = {
  IMUL: multiply,
  IMUL32I: multiply,
  IMAD: multiplyAdd,
  IMAD32I: multiplyAdd,
  XMAD: shortMultiplyAdd,
};
