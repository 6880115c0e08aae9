/** Questions about types, constants and pointers that several WGSL passes ask. */
import { floatReader, type Scalar, type Value } from "../../ir/bits.js";
import { Builder } from "../../ir/builder.js";
import type { Func } from "../../ir/func.js";
import type { Inst } from "../../ir/inst.js";
import type { Global } from "../../ir/module.js";
import { op } from "../../ir/ops/index.js";
import {
  intType,
  isScalar,
  memberType,
  type PointerType,
  type ScalarType,
  scalarOf,
  shapedLike,
  type Type,
} from "../../ir/types.js";
import { lacks } from "./module.js";

/** The members, elements, columns or components of a composite. 0 for a runtime array. */
export function partCount(type: Type): number {
  if (type.kind === "struct") return type.members.length;
  if (!("element" in type) || type.count === null) return 0;
  return typeof type.count === "number" ? type.count : Number(type.count.value);
}

export function mapParts<Result>(type: Type, make: (index: number, part: Type) => Result): Result[] {
  return Array.from({ length: partCount(type) }, (_, index) => make(index, memberType(type, index)!));
}

export function partsOf(b: Builder, composite: Inst): Inst[] {
  return mapParts(composite.type, (index) => b.extract(composite, index));
}

/** A vector's components, or a scalar alone. */
export function componentsOf(b: Builder, value: Inst): Inst[] {
  return value.type.kind === "vector" ? partsOf(b, value) : [value];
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

/** Whether a literal can spell these bits. WGSL has none for infinities and NaNs, and may flush a denormal one. */
export function hasLiteral(type: ScalarType, bits: Scalar): boolean {
  if (type.kind !== "float") return true;
  const size = Math.abs(floatReader(type.bits)(bits));
  return size === 0 || (Number.isFinite(size) && size >= (type.bits === 16 ? 2 ** -14 : 2 ** -126));
}

/** Whether a constant can be printed as it is. */
export function isPlainConstant(type: Type, value: Value): boolean {
  if (typeof value === "object") return value.every((part, index) => isPlainConstant(memberType(type, index)!, part));
  return isWordOrBool(type as ScalarType) && hasLiteral(type as ScalarType, value);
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

export function pointeeOf({ type }: Inst | Global): Type {
  return (type as PointerType).pointee;
}

export function storageOf({ type }: Inst | Global): number {
  return (type as PointerType).storage;
}

/** A pointer as a variable and the indexes into it. */
export interface Path {
  root: Inst;
  /** The variable, unless it is a local one. */
  global: Global | undefined;
  indexes: Inst[];
}

export function pathOf(pointer: Inst): Path {
  let indexes: Inst[] = [];
  let root = pointer;
  for (; root.op === op.accessChain; root = root.args[0]!) indexes = root.args.slice(1).concat(indexes);
  if (root.op !== op.global && root.op !== op.local) throw lacks("pointers that are computed as the shader runs", root);
  return { root, global: root.op === op.global ? op.global.of(root) : undefined, indexes };
}

/** Visits each instruction that reads or writes through a pointer, which is always its first operand. */
export function forEachAccess(fn: Func, visit: (access: Inst, path: Path) => void): void {
  fn.forEachInst((inst) => {
    if (inst.args[0]?.type.kind === "pointer" && inst.op !== op.accessChain) visit(inst, pathOf(inst.args[0]));
  });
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
