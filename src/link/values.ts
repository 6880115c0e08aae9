/** Builds and reads the operations of an open stage. */

import type { Builder } from "../ir/builder.js";
import type { Inst } from "../ir/inst.js";
import { OpSet } from "../ir/op.js";
import { op } from "../ir/ops/index.js";
import { U32, VOID } from "../ir/types.js";
import { builtInWord, defaultBits, type Word } from "./words.js";

export const INPUT_OPS = new OpSet([op.input, op.inputAt]);

/** The bits of a vertex's or a fragment's outputs. */
export type Values = Map<Word, Inst>;

/** Of what finishes a vertex, or ends a strip. */
export function streamOf({ args: [stream] }: Inst): number {
  return Number(stream?.data ?? 0);
}

export function valuesOf(outputs: Inst): Values {
  return new Map(op.outputs.of(outputs).map((word, index) => [word, outputs.args[index + 1]!]));
}

export function bitsOf(b: Builder, values: Values, word: Word): Inst {
  return values.get(word) ?? b.u32(defaultBits(word));
}

export function finish(b: Builder, values: Values, stream = 0): void {
  const bits = [...values.values()].map((value) => b.bitcast(U32, value));
  b.emit(op.outputs, VOID, [b.u32(stream), ...bits], [...values.keys()]);
}

export function input(b: Builder, word: Word, vertex?: Inst): Inst {
  return b.emit(op.input, U32, vertex ? [vertex] : [], word);
}

export function builtInInput(b: Builder, builtIn: number): Inst {
  return input(b, builtInWord(builtIn));
}
