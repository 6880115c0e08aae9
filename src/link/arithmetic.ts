/** Shorthand for the code that linking writes itself. */
import type { DrawValue } from "../host/draw-values.js";
import type { Builder } from "../ir/builder.js";
import type { Inst } from "../ir/inst.js";
import type { Op } from "../ir/op.js";
import { op } from "../ir/ops/index.js";
import { F32, U32 } from "../ir/types.js";

export type Term = Inst | number;

const wordOf = (b: Builder, term: Term): Inst => (typeof term === "number" ? b.u32(term) : term);

export function onWords(b: Builder, opcode: Op, ...terms: Term[]): Inst {
  return b.op(opcode, ...terms.map((term) => wordOf(b, term)));
}

export function onFloats(b: Builder, opcode: Op, ...terms: Term[]): Inst {
  return b.op(opcode, ...terms.map((term) => (typeof term === "number" ? b.f32(term) : b.bitcast(F32, term))));
}

export function sum(b: Builder, ...terms: Term[]): Inst {
  return terms.map((term) => wordOf(b, term)).reduce((all, term) => b.op(op.iadd, all, term));
}

export function product(b: Builder, x: Term, y: Term): Inst {
  return onWords(b, op.imul, x, y);
}

/** The quotient and the remainder. */
export function divided(b: Builder, x: Inst, y: Term): [Inst, Inst] {
  if (y === 1) return [x, b.u32(0)];
  const quotient = onWords(b, op.udiv, x, y);
  return [quotient, b.op(op.isub, x, product(b, quotient, y))];
}

export function drawValue(b: Builder, name: DrawValue): Inst {
  return b.emit(op.hostWord, U32, [], name);
}

/** The one of `choices` that `index` numbers, or else the last. */
export function chosen(b: Builder, index: Inst, choices: readonly Inst[]): Inst {
  return choices.reduceRight((rest, choice, at) => b.select(onWords(b, op.ieq, index, at), choice, rest));
}

/** Builds `for (i = from; i < to; i++) values = body(i, values)`, and gives the last values. */
export function forRange(
  b: Builder,
  [from, to]: readonly [Inst, Inst],
  initial: Inst[],
  body: (index: Inst, values: Inst[]) => Inst[],
): Inst[] {
  const loop = (): Inst[] =>
    b
      .doWhile([from, ...initial], ([index, ...values]) => {
        const results = body(index!, values);
        const next = sum(b, index!, 1);
        return { values: [next, ...results], again: b.op(op.ult, next, to) };
      })
      .slice(1);
  return b.ifElse(b.op(op.ult, from, to), loop, () => initial);
}
