/** Identities on bit fields, which 16-bit and SDWA instructions write into registers and read back. */
import type { Builder } from "../builder.js";
import type { Inst } from "../inst.js";
import { op } from "../ops/index.js";
import { type Type, U32 } from "../types.js";
import { hasBits, type Identities, isConstant } from "./rule.js";

/** Where some bits of a word were inserted or left alone: the value that holds them, and how far they moved up. */
export function sourceOfBits(word: Inst, bits: number): { value: Inst; shift: number } | null {
  if (word.op !== op.bfi || word.type !== U32 || !isConstant(word.args[2]!) || !isConstant(word.args[3]!)) return null;
  const shift = Number(word.args[2]!.data);
  const inserted = (2 ** Number(word.args[3]!.data) - 1) << shift;
  if ((bits & inserted) === 0) return { value: word.args[0]!, shift: 0 };
  return (bits & ~inserted) === 0 ? { value: word.args[1]!, shift } : null;
}

/** Lets a part that nothing reads drop out, so that the rest may prove uniform. */
export function readFieldsApart(b: Builder, [word, mask]: Inst[], data: unknown): Inst | null {
  if (word!.op !== op.bfi || !isConstant(word!.args[2]!) || !isConstant(word!.args[3]!)) return null;
  const [base, insert, offset, count] = word!.args as [Inst, Inst, Inst, Inst];
  const read = (part: Inst): Inst => b.emit(op.readFirstLane, part.type, [part, mask!], data as number | null);
  return b.op(op.bfi, read(base), read(insert), offset, count);
}

/** A field of zeros, or one put at the bottom of zeros, is a mask, which later identities see through. */
function insert(b: Builder, type: Type, args: Inst[]): Inst | null {
  const [base, field, offset, count] = args as [Inst, Inst, Inst, Inst];
  if (type !== U32 || !isConstant(offset) || !isConstant(count)) return null;
  const bits = (2 ** Number(count.data) - 1) << Number(offset.data);
  const isMasked = field.op === op.bitAnd && hasBits(field.args[1]!, bits >>> Number(offset.data));
  if (isMasked) return b.op(op.bfi, base, field.args[0]!, offset, count);
  if (field === base && hasBits(offset, 0)) return base;
  if (hasBits(field, 0)) return b.op(op.bitAnd, base, b.u32(~bits));
  return hasBits(base, 0) && hasBits(offset, 0) ? b.op(op.bitAnd, field, b.u32(bits)) : null;
}

export const fieldIdentities: Identities = { bfi: insert };
