/** How texture instructions name their image and spread their operands over registers. */

import { assume } from "../../../host/assumptions.js";
import type { Builder } from "../../../ir/builder.js";
import { descriptorOf, vectorOf } from "../../../ir/guest.js";
import type { Inst } from "../../../ir/inst.js";
import type { ImageShape } from "../../../ir/ops/guest-graphics.js";
import { op } from "../../../ir/ops/index.js";
import { F32 } from "../../../ir/types.js";
import { MAXWELL_ASSUMED } from "../assumptions.js";
import { NVN } from "../containers/conventions.js";
import { type Instruction, type Operand, RZ } from "../isa/instruction.js";
import type { Context } from "./context.js";

export interface Shape {
  name: ImageShape;
  /** Coordinates, without the layer. */
  axes: number;
  arrayed: boolean;
}

export const SHAPES: Readonly<Record<string, Shape>> = {
  "1D": { name: "1d", axes: 1, arrayed: false },
  "2D": { name: "2d", axes: 2, arrayed: false },
  "3D": { name: "3d", axes: 3, arrayed: false },
  CUBE: { name: "cube", axes: 3, arrayed: false },
  ARRAY_1D: { name: "1d-array", axes: 1, arrayed: true },
  ARRAY_2D: { name: "2d-array", axes: 2, arrayed: true },
  ARRAY_CUBE: { name: "cube-array", axes: 3, arrayed: true },
  "1D_BUFFER": { name: "buffer", axes: 1, arrayed: false },
  "1D_ARRAY": { name: "1d-array", axes: 1, arrayed: true },
  "2D_ARRAY": { name: "2d-array", axes: 2, arrayed: true },
};

/** Hands out an instruction's operands in order. */
export type NextWord = () => Inst;

export function runFrom(cx: Context, { register }: Operand): NextWord {
  let at = register;
  return () => cx.registers.word(at++);
}

/** The short forms have up to two registers in each source, and fill the first only when they need three. */
export function shortRun(cx: Context, first: Operand, second: Operand, inFirst: number): NextWord {
  let taken = 0;
  return () => {
    const index = taken++;
    return cx.registers.word(
      index < inFirst ? first.register + index : Math.min(second.register + index - inFirst, RZ),
    );
  };
}

/** An immediate counts words of the texture bank. A register holds the handle itself. */
export function handleOf(cx: Context, operand: Operand): Inst {
  if (operand.kind === "register") return descriptorOf(cx.b, [cx.word(operand)]);
  const { state, assumptions } = cx.shader;
  const bank =
    state.textureBank ??
    assume(assumptions, MAXWELL_ASSUMED.textureBank, NVN.textureBank, "that is where NVN keeps handles");
  return descriptorOf(cx.b, [cx.bankWord(bank, 4 * operand.value)]);
}

/** The handle of a bound texture is the last operand; that of a bindless one is the next of `source`. */
export function textureOf(cx: Context, instruction: Instruction, source: NextWord): Inst {
  return instruction.has("B") ? descriptorOf(cx.b, [source()]) : handleOf(cx, instruction.operands.at(-1)!);
}

export function floats(b: Builder, words: Inst[]): Inst {
  return vectorOf(
    b,
    words.map((word) => b.bitcast(F32, word)),
  );
}

/** A layer is the low half of its register, and an integer even beside float coordinates. */
export function coordinatesOf(b: Builder, axes: Inst[], layerWord: Inst | undefined, sampled: boolean): Inst {
  const layer = layerWord ? [b.op(op.bitAnd, layerWord, b.u32(0xffff))] : [];
  if (!sampled) return vectorOf(b, [...axes, ...layer]);
  return floats(b, [...axes, ...layer.map((each) => b.convert(op.utof, F32, each))]);
}

/** Signed offsets, from bit `first` on. Gathers have six bits in each byte, and all others four bits. */
export function offsetsOf(b: Builder, word: Inst, axes: number, first: number, gather = false): Inst {
  const field = (_: unknown, axis: number): Inst =>
    b.op(op.sbfe, word, b.u32(first + axis * (gather ? 8 : 4)), b.u32(gather ? 6 : 4));
  return vectorOf(b, Array.from({ length: axes }, field));
}
