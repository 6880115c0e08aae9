/**
 * Spells out the operations on composites that shading languages have no expression for, part by part. `frexp` stays.
 *
 *   insert x, v, 1      →      construct(v.0, x, v.2)
 */
import type { Builder } from "../../ir/builder.js";
import type { Inst } from "../../ir/inst.js";
import type { Literals } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import { isScalar, partCount, scalarOf, type Type } from "../../ir/types.js";
import { fromParts, partsOf, splat } from "./values.js";

export function withPart(b: Builder, composite: Inst, [index, ...rest]: Literals, part: Inst): Inst {
  if (index === undefined) return part;
  const parts = partsOf(b, composite);
  return b.construct(composite.type, parts.with(index, withPart(b, parts[index]!, rest, part)));
}

export function expandComposite(inst: Inst, b: Builder): Inst | undefined {
  const { type } = inst;
  const [first, second, third] = inst.args as [Inst, Inst, Inst];
  switch (inst.op) {
    case op.extract:
      if (op.extract.of(inst).length === 1) return undefined;
      return op.extract.of(inst).reduce((part, index) => b.extract(part, index), first);
    case op.insert:
      return withPart(b, second, op.insert.of(inst), first);
    case op.insertDynamic: {
      const choose = (part: Inst, at: number): Inst =>
        b.select(b.op(op.ieq, third, b.int(third.type, at)), second, part);
      return b.construct(type, partsOf(b, first).map(choose));
    }
    case op.swizzle:
      return swizzle(inst, b);
    case op.select:
      return isScalar(type) || type.kind === "vector" ? undefined : selectParts(b, first, second, third);
    case op.copyLogical:
      return convertParts(b, type, first);
    case op.outerProduct:
      return b.construct(
        type,
        partsOf(b, second).map((factor) => b.op(op.vectorTimesScalar, first, factor)),
      );
    case op.matrixInverse:
      return inverse(b, first);
    default:
      return type.kind === "struct" ? twoResults(inst, b) : undefined;
  }
}

/** What stays takes its components from the first operand alone. */
function swizzle(inst: Inst, b: Builder): Inst | undefined {
  const [first, second] = inst.args as [Inst, Inst];
  const count = partCount(first.type);
  const indexes = op.swizzle.of(inst);
  const isWord = scalarOf(inst.type).bits === 32;
  if (isWord && indexes.every((index) => index < count)) return b.emit(op.swizzle, inst.type, [first, first], indexes);
  const component = (index: number): Inst => {
    if (index >= count + partCount(second.type)) return b.fn.undef(scalarOf(inst.type));
    return index < count ? b.extract(first, index) : b.extract(second, index - count);
  };
  return b.construct(inst.type, indexes.map(component));
}

function selectParts(b: Builder, condition: Inst, whenTrue: Inst, whenFalse: Inst): Inst {
  const { type } = whenTrue;
  if (isScalar(type) || type.kind === "vector") return b.select(condition, whenTrue, whenFalse);
  return fromParts(b, type, (i) => selectParts(b, condition, b.extract(whenTrue, i), b.extract(whenFalse, i)));
}

function convertParts(b: Builder, type: Type, value: Inst): Inst {
  if (value.type === type) return value;
  return fromParts(b, type, (index, part) => convertParts(b, part, b.extract(value, index)));
}

function cofactor(b: Builder, columns: Inst[][], column: number, line: number): Inst {
  const minor = determinant(
    b,
    columns.toSpliced(column, 1).map((parts) => parts.toSpliced(line, 1)),
  );
  return (column + line) % 2 === 0 ? minor : b.op(op.fneg, minor);
}

function determinant(b: Builder, columns: Inst[][]): Inst {
  if (columns.length === 1) return columns[0]![0]!;
  const terms = columns.map((parts, column) => b.op(op.fmul, parts[0]!, cofactor(b, columns, column, 0)));
  return terms.reduce((sum, term) => b.op(op.fadd, sum, term));
}

function inverse(b: Builder, matrix: Inst): Inst {
  const columns = partsOf(b, matrix).map((column) => partsOf(b, column));
  const scale = b.op(op.fdiv, b.float(scalarOf(matrix.type), 1), determinant(b, columns));
  const adjugate = fromParts(b, matrix.type, (column, type) =>
    fromParts(b, type, (line) => cofactor(b, columns, line, column)),
  );
  return b.op(op.matrixTimesScalar, adjugate, scale);
}

/** The operations that give a struct of two members. */
function twoResults(inst: Inst, b: Builder): Inst | undefined {
  const [x, y] = inst.args as [Inst, Inst];
  const both = (first: Inst, second: Inst): Inst => b.construct(inst.type, [first, second]);
  const asNumber = (condition: Inst): Inst =>
    b.select(condition, splat(b, x.type, b.int(scalarOf(x.type), 1)), b.fn.zero(x.type));
  switch (inst.op) {
    case op.iaddCarry: {
      const sum = b.op(op.iadd, x, y);
      return both(sum, asNumber(b.op(op.ult, sum, x)));
    }
    case op.isubBorrow:
      return both(b.op(op.isub, x, y), asNumber(b.op(op.ult, x, y)));
    case op.umulExtended:
      return both(b.op(op.imul, x, y), b.op(op.umulHigh, x, y));
    case op.smulExtended:
      return both(b.op(op.imul, x, y), b.op(op.smulHigh, x, y));
    case op.modf: {
      const whole = b.op(op.trunc, x);
      return both(b.op(op.fsub, x, whole), whole);
    }
    default:
      return undefined;
  }
}
