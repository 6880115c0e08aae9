/** Turns denormals into zeros of their sign with integer operations, which no host takes a liberty with. */
import type { Builder } from "./builder.js";
import { FLOAT_FIELDS } from "./float-modes.js";
import { hasBits } from "./identities/rule.js";
import type { Inst } from "./inst.js";
import { op } from "./ops/index.js";
import { intType, scalarOf } from "./types.js";

function keptBits(b: Builder, word: Inst, exponent: bigint, whole: Inst, sign: Inst): Inst {
  const isNormal = b.op(op.ine, b.op(op.bitAnd, word, b.int(word.type, exponent)), b.int(word.type, 0));
  return b.select(isNormal, whole, sign);
}

/** A float of 32 or 64 bits, or its bits. */
export function flushed(b: Builder, value: Inst): Inst {
  const { bits } = scalarOf(value.type);
  const { exponent, sign } = FLOAT_FIELDS[bits]!;
  const word = b.bitcast(intType(bits), value);
  return b.bitcast(value.type, keptBits(b, word, exponent, word, b.op(op.bitAnd, word, b.int(word.type, sign))));
}

/** The word that a value is, flushed as a float. */
export function unflushed({ op: opcode, args }: Inst): Inst | undefined {
  const [test, word, sign] = args as [Inst, Inst, Inst];
  const isPart = (part: Inst, bits: bigint): boolean =>
    part.op === op.bitAnd && part.args[0] === word && hasBits(part.args[1]!, Number(bits));
  if (opcode !== op.select || test.op !== op.ine || !hasBits(test.args[1]!, 0)) return undefined;
  return isPart(test.args[0]!, FLOAT_FIELDS[32]!.exponent) && isPart(sign, FLOAT_FIELDS[32]!.sign) ? word : undefined;
}

/** Both halves of a word. */
export function flushedHalves(b: Builder, word: Inst): Inst {
  const { exponent, sign } = FLOAT_FIELDS[16]!;
  const [low, high] = [0n, 16n].map((shift) =>
    keptBits(b, word, exponent << shift, b.int(word.type, 0xffffn << shift), b.int(word.type, sign << shift)),
  );
  return b.op(op.bitAnd, word, b.op(op.bitOr, low!, high!));
}
