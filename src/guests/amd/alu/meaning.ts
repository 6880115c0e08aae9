import { isConstant } from "../../../ir/identities/rule.js";
import type { Inst } from "../../../ir/inst.js";
import type { Op } from "../../../ir/op.js";
import type { Arithmetic } from "../lift/arithmetic.js";

/** What a vector instruction computes in one lane, from sources that its modifiers have already been applied to. */
export type Meaning = (b: Arithmetic, x: Inst, y: Inst, z: Inst) => Inst;

export type Meanings = Record<string, Meaning>;

/**
 * Looks up an instruction on floats. A row without a type stands for `_f16`, `_f32` and `_f64`, and `v_fma` and `v_mad`
 * for the forms that differ only in where their operands lie.
 */
export function floatRow<Row>(rows: Record<string, Row>, mnemonic: string): Row | undefined {
  const name = mnemonic.replace(/^v_fma(c|mk|ak|_mix|_mixlo|_mixhi)_/, "v_fma_").replace(/^v_ma(c|dmk|dak)_/, "v_mad_");
  return rows[name] ?? (/_f(16|32|64)$/.test(name) ? rows[name.slice(0, -4)] : undefined);
}

export function unary(opcode: Op): Meaning {
  return (b, x) => b.op(opcode, x);
}

export function binary(opcode: Op): (b: Arithmetic, x: Inst, y: Inst) => Inst {
  return (b, x, y) => b.on(opcode, x, y);
}

/** (x ∘ y) ∘ z */
export function twice(opcode: Op): Meaning {
  return (b, x, y, z) => b.on(opcode, b.on(opcode, x, y), z);
}

export function reversed(meaning: Meaning): Meaning {
  return (b, x, y, z) => meaning(b, y, x, z);
}

/** For a meaning that is symmetric in its three sources, so that the work on constants folds. */
export function constantsLast(meaning: Meaning): Meaning {
  return (b, ...sources) => {
    const [x, y, z] = sources.sort((one, other) => Number(isConstant(one)) - Number(isConstant(other)));
    return meaning(b, x, y, z);
  };
}
