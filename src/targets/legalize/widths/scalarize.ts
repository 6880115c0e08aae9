/**
 * Leaves the types that a target lacks only in operations on scalars, and in those that move data.
 * Half-precision arithmetic on a host without it is done at 32 bits and rounded, which gives the same results.
 *
 *   iadd a, b: u64x2      →      construct(iadd a.0, b.0,  iadd a.1, b.1)
 *   fmul a, b: f16        →      fconvert(fmul (fconvert a), (fconvert b))
 */
import type { Scalar } from "../../../ir/bits.js";
import { Builder } from "../../../ir/builder.js";
import type { Func } from "../../../ir/func.js";
import { componentsOf } from "../../../ir/guest.js";
import type { Inst } from "../../../ir/inst.js";
import type { Op } from "../../../ir/op.js";
import { op } from "../../../ir/ops/index.js";
import { rewrite } from "../../../ir/rewrite.js";
import {
  F16,
  F32,
  intType,
  matrixType,
  partCount,
  type ScalarType,
  scalarOf,
  shapedLike,
  type Type,
  vectorType,
} from "../../../ir/types.js";
import { MOVES_BETWEEN_LANES } from "../subgroups.js";
import { asWord, fromComponents, fromParts, partsOf } from "../values.js";

/** Whether the target lacks a scalar type. */
export type IsMissing = (scalar: ScalarType) => boolean;

/** Operations that work on any type, since they look at none of its bits. */
export const MOVES_DATA: ReadonlySet<Op> = new Set<Op>([
  ...[op.local, op.accessChain, op.load, op.store, op.construct, op.extract, op.extractDynamic, op.select],
  ...MOVES_BETWEEN_LANES,
]);

export function scalarize(fn: Func, isMissing: IsMissing): void {
  const touches = ({ type, args }: Inst, test: IsMissing): boolean =>
    test(scalarOf(type)) || args.some((arg) => test(scalarOf(arg.type)));
  if (isMissing(F16)) {
    rewrite(fn, (inst, b) => (touches(inst, (scalar) => scalar === F16) ? atFullPrecision(inst, b) : undefined));
  }
  rewrite(fn, (inst, b) => (touches(inst, isMissing) ? byComponent(inst, b, isMissing) : undefined));
  narrowSelectors(fn);
}

function atFullPrecision(inst: Inst, b: Builder): Inst | undefined {
  if (MOVES_DATA.has(inst.op) || inst.op === op.fconvert || inst.op === op.bitcast) return undefined;
  const args = inst.args.map((arg) => convertFloats(b, widened(arg.type), arg));
  return convertFloats(b, inst.type, b.emit(inst.op, widened(inst.type), args, inst.data));
}

function widened(type: Type): Type {
  if (scalarOf(type) !== F16) return type;
  return type.kind === "matrix" ? matrixType(vectorType(F32, type.element.count), type.count) : shapedLike(type, F32);
}

function convertFloats(b: Builder, type: Type, value: Inst): Inst {
  if (type === value.type) return value;
  if (type.kind !== "matrix") return b.convert(op.fconvert, type, value);
  const columns = partsOf(b, value).map((column) => b.convert(op.fconvert, type.element, column));
  return b.construct(type, columns);
}

function byComponent(inst: Inst, b: Builder, isMissing: IsMissing): Inst | undefined {
  const { type, args } = inst;
  if (inst.op === op.bitcast) return bitcast(b, type, args[0]!);
  if (inst.op === op.construct && type.kind === "vector") {
    const components = args.flatMap((arg) => componentsOf(b, arg));
    return b.construct(type, components);
  }
  if (inst.op === op.extractDynamic) {
    const index = asWord(b, args[1]!);
    return componentsOf(b, args[0]!).reduce((other, part, at) => b.select(b.op(op.ieq, index, b.u32(at)), part, other));
  }
  const isComponentwise = !MOVES_DATA.has(inst.op) || inst.op === op.select || MOVES_BETWEEN_LANES.has(inst.op);
  if (inst.op === op.accessChain) {
    inst.args = args.map((arg, at) => (at > 0 && isMissing(scalarOf(arg.type)) ? asWord(b, arg) : arg));
  }
  if (type.kind !== "vector" || !isComponentwise) return undefined;
  return fromParts(b, type, (index, scalar) => {
    const operands = args.map((arg) => (arg.type.kind === "vector" ? b.extract(arg, index) : arg));
    return b.emit(inst.op, scalar, operands, inst.data);
  });
}

/** Leaves only bitcasts between scalars of one width. */
function bitcast(b: Builder, type: Type, value: Inst): Inst {
  const [from, to] = [intType(scalarOf(value.type).bits), intType(scalarOf(type).bits)];
  const parts = componentsOf(b, value).map((part) => b.bitcast(from, part));
  const piece = (index: number): Inst => {
    if (from.bits >= to.bits) {
      const bit = index * to.bits;
      return b.convert(op.uconvert, to, b.op(op.lshr, parts[Math.floor(bit / from.bits)]!, b.u32(bit % from.bits)));
    }
    const count = to.bits / from.bits;
    const fields = parts.slice(index * count, (index + 1) * count);
    const shifted = fields.map((part, at) => b.op(op.shl, b.convert(op.uconvert, to, part), b.u32(at * from.bits)));
    return shifted.reduce((whole, field) => b.op(op.bitOr, whole, field));
  };
  const pieces = Array.from({ length: partCount(type) || 1 }, (_, index) => b.bitcast(scalarOf(type), piece(index)));
  return fromComponents(b, type, pieces);
}

/** A switch on 64 bits becomes one on the number of the case that matches. */
function narrowSelectors(fn: Func): void {
  const b = new Builder(fn);
  for (b.block of fn.blocks) {
    const terminator = b.block.terminator!;
    const [selector] = terminator.args as [Inst];
    if (terminator.op !== op.switch || scalarOf(selector.type).bits !== 64) continue;
    const { values, targets } = op.switch.of(terminator);
    const choose = (other: Inst, value: Scalar, index: number): Inst =>
      b.select(b.op(op.ieq, selector, b.int(selector.type, value)), b.u32(index), other);
    terminator.args = [values.reduce(choose, b.u32(values.length))];
    terminator.data = { values: [...values.keys()], targets };
  }
}
