/** Questions about types and constants that several passes ask. */
import type { Scalar } from "../../ir/bits.js";
import { Builder } from "../../ir/builder.js";
import type { Func } from "../../ir/func.js";
import type { Inst } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import {
  intType,
  isScalar,
  mapParts,
  partCount,
  type ScalarType,
  scalarOf,
  shapedLike,
  type Type,
  U32,
} from "../../ir/types.js";

export function fromParts(b: Builder, type: Type, make: (index: number, part: Type) => Inst): Inst {
  return b.construct(type, mapParts(type, make));
}

export function partsOf(b: Builder, composite: Inst): Inst[] {
  return mapParts(composite.type, (index) => b.extract(composite, index));
}

export function fromComponents(b: Builder, type: Type, components: Inst[]): Inst {
  return type.kind === "vector" ? b.construct(type, components) : components[0]!;
}

/** A scalar in every component of a type's shape. */
export function splat(b: Builder, shape: Type, scalar: Inst): Inst {
  if (shape.kind !== "vector") return scalar;
  return b.construct(shapedLike(shape, scalar.type as ScalarType), new Array(shape.count).fill(scalar));
}

/** The integers of a type's shape and width. */
export function integersLike(type: Type, signed = false): Type {
  return shapedLike(type, intType(scalarOf(type).bits, signed));
}

export function hasScalar(type: Type, test: (scalar: ScalarType) => boolean): boolean {
  if (isScalar(type)) return test(type);
  if (type.kind === "struct") return type.members.some((member) => hasScalar(member.type, test));
  return "element" in type && hasScalar(type.element, test);
}

export function isWordOrBool({ bits }: ScalarType): boolean {
  return bits === 32 || bits === 1;
}

export function isNarrow({ bits }: ScalarType): boolean {
  return bits === 8 || bits === 16;
}

/** The bits of a constant scalar's or vector's components. */
export function constantComponents(value: Inst): Scalar[] | undefined {
  if (value.op === op.constant) return [op.constant.of(value)];
  if (value.op === op.zero || value.op === op.undef) return new Array(partCount(value.type) || 1).fill(0);
  if (value.op === op.bitcast && partCount(value.type) === partCount(value.args[0]!.type)) {
    return constantComponents(value.args[0]!);
  }
  if (value.op === op.global && op.global.of(value).kind === "constant") {
    return [op.global.of(value).value].flat() as Scalar[];
  }
  const parts = value.op === op.construct ? value.args.map(constantComponents) : [undefined];
  return parts.includes(undefined) ? undefined : (parts.flat() as Scalar[]);
}

/** Builds straight-line code before all else in a function. */
export function atStart<Result>(fn: Func, build: (b: Builder) => Result): Result {
  const b = new Builder(fn);
  const { block } = b;
  const rest = block.insts;
  block.insts = [];
  b.folding = false;
  const result = build(b);
  block.insts = block.insts.concat(rest);
  return result;
}

/** Replaces leaves by values that are built once, at the function's start. */
export function replaceLeaves(fn: Func, replace: (leaf: Inst, b: Builder) => Inst): void {
  const leaves = new Set<Inst>();
  fn.forEachInst(({ args }) => {
    for (const arg of args) if (arg.block === null) leaves.add(arg);
  });
  const added = fn.idBound;
  const replacements = atStart(fn, (b) => new Map([...leaves].map((leaf) => [leaf, replace(leaf, b)])));
  fn.forEachInst(({ id, args }) => {
    if (id < added) for (const [index, arg] of args.entries()) args[index] = replacements.get(arg) ?? arg;
  });
}

/** An index of any width as 32 bits. */
export function asWord(b: Builder, index: Inst): Inst {
  return (index.type as ScalarType).bits === 32 ? b.bitcast(U32, index) : b.convert(op.sconvert, U32, index);
}
