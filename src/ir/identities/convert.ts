/** Identities on conversions, register pairs and composites. */
import type { Scalar } from "../bits.js";
import type { Builder } from "../builder.js";
import type { Inst } from "../inst.js";
import type { Literals, Op } from "../op.js";
import { op } from "../ops/index.js";
import { isScalar, scalarOf, type Type, U32, U64 } from "../types.js";
import { sourceOfBits } from "./fields.js";
import { hasBits, type Identities, isConstant } from "./rule.js";

function bitcast(b: Builder, type: Type, args: Inst[]): Inst | null {
  const value = args[0]!;
  if (value.type === type) return value;
  if (value.op === op.undef) return b.fn.undef(type);
  if (isConstant(value) && isScalar(type)) return b.fn.constant(type, value.data as Scalar);
  return value.op === op.bitcast ? b.bitcast(type, value.args[0]!) : null;
}

function uconvert(b: Builder, type: Type, args: Inst[]): Inst | null {
  const value = args[0]!;
  if (value.type === type) return value;
  if (value.type === U64 && type === U32) return b.low32(value);
  if (value.type === U32 && type === U64) return b.pack64(value, b.u32(0));
  const source = isScalar(type) && type.bits < 32 ? sourceOfBits(value, (1 << type.bits) - 1) : null;
  if (source?.shift === 0) return b.convert(op.uconvert, type, source.value);
  // Narrowing what was widened gives back the first value.
  const widened =
    (value.op === op.uconvert || value.op === op.sconvert) && scalarOf(type).bits < scalarOf(value.type).bits;
  return widened && value.args[0]!.type === type ? value.args[0]! : null;
}

function half(b: Builder, value: Inst, index: number): Inst | null {
  if (value.op === op.pack64) return value.args[index]!;
  if (value.op === op.undef) return b.fn.undef(U32);
  if (value.op === op.sconvert && index === 0 && value.args[0]!.type === U32) return value.args[0]!;
  if (value.op === op.lshr && hasBits(value.args[1]!, 32)) return index ? b.u32(0) : b.high32(value.args[0]!);
  if (value.op === op.shl && hasBits(value.args[1]!, 32)) return index ? b.low32(value.args[0]!) : b.u32(0);
  return null;
}

function extract(b: Builder, type: Type, args: Inst[], data: unknown): Inst | null {
  const composite = args[0]!;
  if (composite.op === op.undef) return b.fn.undef(type);
  if (composite.op === op.zero) return b.fn.zero(type);
  return constructedPart(composite, data as Literals);
}

/** The operand of a `construct` that a path picks out of it, or null. */
export function constructedPart(composite: Inst, path: Literals): Inst | null {
  if (composite.op !== op.construct || path.length !== 1) return null;
  const ofShorterVectors = composite.type.kind === "vector" && composite.args.length !== composite.type.count;
  return ofShorterVectors ? null : composite.args[path[0]!]!;
}

/** construct(v.x, v.y, …) → v */
function construct(_: Builder, type: Type, args: Inst[]): Inst | null {
  const whole = args[0]!.args[0];
  if (whole?.type !== type || type.kind !== "vector") return null;
  const isPart = (part: Inst, index: number): boolean =>
    part.op === op.extract && part.args[0] === whole && op.extract.of(part)[0] === index;
  return args.every(isPart) ? whole : null;
}

/** x + -y and x - -y, which round exactly as x - y and x + y do. */
function withoutNegation(b: Builder, opposite: Op, x: Inst, y: Inst): Inst | null {
  return y.op === op.fneg ? b.op(opposite, x, y.args[0]!) : null;
}

export const convertIdentities: Identities = {
  copy: (_, __, args) => args[0]!,
  bitcast,
  uconvert,
  sconvert: (_, type, args) => (args[0]!.type === type ? args[0]! : null),
  fconvert: (_, type, args) => (args[0]!.type === type ? args[0]! : null),
  fadd: (b, _, args) =>
    withoutNegation(b, op.fsub, args[0]!, args[1]!) ?? withoutNegation(b, op.fsub, args[1]!, args[0]!),
  fsub: (b, _, args) => withoutNegation(b, op.fadd, args[0]!, args[1]!),
  fneg: (_, __, args) => (args[0]!.op === op.fneg ? args[0]!.args[0]! : null),
  fabs: (b, _, args) => (args[0]!.op === op.fneg || args[0]!.op === op.fabs ? b.op(op.fabs, args[0]!.args[0]!) : null),
  low32: (b, _, args) => half(b, args[0]!, 0),
  high32: (b, _, args) => half(b, args[0]!, 1),
  pack64: (b, type, args) => {
    const low = args[0]!;
    const high = args[1]!;
    if (low.op === op.undef && high.op === op.undef) return b.fn.undef(type);
    return low.op === op.low32 && high.op === op.high32 && low.args[0] === high.args[0] ? low.args[0]! : null;
  },
  extract,
  construct,
};
