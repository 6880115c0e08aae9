/** Values as 32-bit words, which is how they lie in registers and frames. */
import type { Value } from "../ir/bits.js";
import type { Builder } from "../ir/builder.js";
import { type Inst, resolve } from "../ir/inst.js";
import { op } from "../ir/ops/index.js";
import { intType, isScalar, mapParts, partCount, type ScalarType, type Type, U32, vectorType } from "../ir/types.js";
import { StorageClass } from "../spirv-binary/enums.js";

const UVEC2 = vectorType(U32, 2);

/** A scalar or a device address: what has no parts. */
export function isAtom(type: Type): boolean {
  return isScalar(type) || (type.kind === "pointer" && type.storage === StorageClass.PhysicalStorageBuffer);
}

/** Whether the type is a known number of atoms. */
export function isPlainData(type: Type): boolean {
  if (type.kind === "struct") return type.members.every((member) => isPlainData(member.type));
  if ("element" in type) return typeof type.count === "number" && isPlainData(type.element);
  return isAtom(type);
}

export function bitsOf(atom: Type): number {
  return isScalar(atom) ? atom.bits : 64;
}

export function nameOfAtom(atom: Type): string {
  if (!isScalar(atom) || atom.kind === "bool") return atom.kind;
  return `${atom.kind === "float" ? "f" : atom.signed ? "i" : "u"}${atom.bits}`;
}

/** The sum of a measure over the atoms of plain data. */
function sumOverAtoms(type: Type, measure: (atom: Type) => number): number {
  if (type.kind === "struct") return type.members.reduce((sum, member) => sum + sumOverAtoms(member.type, measure), 0);
  return "element" in type ? partCount(type) * sumOverAtoms(type.element, measure) : measure(type);
}

/** With a word, or two, for each atom. */
export function wordCount(type: Type): number {
  return sumOverAtoms(type, (atom) => Math.ceil(bitsOf(atom) / 32));
}

export function forEachAtom(type: Type, visit: (atom: Type, path: number[]) => void, path: number[] = []): void {
  if (isAtom(type)) visit(type, path);
  else mapParts(type, (index, part) => forEachAtom(part, visit, [...path, index]));
}

/** Builds a value from its atoms, which are asked for in order. */
export function assemble(
  b: Builder,
  type: Type,
  atom: (type: Type, path: number[]) => Inst,
  path: number[] = [],
): Inst {
  if (isAtom(type)) return atom(type, path);
  const parts = mapParts(type, (index, part) => assemble(b, part, atom, [...path, index]));
  return b.construct(type, parts);
}

function hasOperandForEachPart({ args, type }: Inst): boolean {
  return args.length === ("count" in type ? type.count : partCount(type));
}

/** A part of a value. It looks through constructors, so that the part does not keep the whole alive. */
export function partAt(b: Builder, whole: Inst, path: readonly number[], type: Type): Inst {
  let value = resolve(whole);
  let depth = 0;
  while (depth < path.length && value.op === op.construct && hasOperandForEachPart(value)) {
    value = resolve(value.args[path[depth++]!]!);
  }
  const rest = path.slice(depth);
  if (rest.length === 0) return value;
  if (value.op === op.undef) return b.fn.undef(type);
  if (value.op !== op.global || op.global.of(value).kind !== "constant" || !isScalar(type)) {
    return b.emit(op.extract, type, [value], rest);
  }
  const bits = rest.reduce((part, index) => (part as Value[])[index]!, op.global.of(value).value!);
  return b.fn.constant(type, bits as number | bigint);
}

/** An atom's bits, in the low end of one word or in two. */
export function atomToWords(b: Builder, atom: Inst): Inst[] {
  const bits = bitsOf(atom.type);
  if (bits === 1) return [b.select(atom, b.u32(1), b.u32(0))];
  if (bits === 32) return [b.bitcast(U32, atom)];
  if (bits === 64) {
    const pair = b.bitcast(UVEC2, atom);
    return [b.extract(pair, 0), b.extract(pair, 1)];
  }
  if (atom.type.kind === "int") return [b.convert(op.uconvert, U32, atom)];
  return [b.bitcast(U32, b.construct(vectorType(atom.type as ScalarType, 2), [atom, b.fn.zero(atom.type)]))];
}

/** The other way. Bits above the atom's own are ignored. */
export function atomFromWords(b: Builder, type: Type, nextWord: () => Inst): Inst {
  const bits = bitsOf(type);
  if (bits === 1) return b.op(op.ine, b.op(op.bitAnd, nextWord(), b.u32(1)), b.u32(0));
  if (bits === 32) return b.bitcast(type, nextWord());
  if (bits === 64) return b.bitcast(type, b.construct(UVEC2, [nextWord(), nextWord()]));
  if (type.kind === "int") return b.bitcast(type, b.convert(op.uconvert, intType(bits), nextWord()));
  return b.extract(b.bitcast(vectorType(type as ScalarType, 2), nextWord()), 0);
}

export function toWords(b: Builder, value: Inst): Inst[] {
  const words: Inst[] = [];
  forEachAtom(value.type, (atom, path) => words.push(...atomToWords(b, partAt(b, value, path, atom))));
  return words;
}

export function fromWords(b: Builder, type: Type, wordAt: (index: number) => Inst): Inst {
  let index = 0;
  return assemble(b, type, (atom) => atomFromWords(b, atom, () => wordAt(index++)));
}

/** `a + b`, without an instruction where that is known. */
export function plus(b: Builder, a: Inst, amount: number): Inst {
  if (a.op === op.constant) return b.u32((a.data as number) + amount);
  return amount === 0 ? a : b.op(op.iadd, a, b.u32(amount));
}

/** An index of any integer type as a word. */
export function indexWord(b: Builder, index: Inst): Inst {
  if (index.op === op.constant) return b.u32(Number(index.data));
  return bitsOf(index.type) === 32 ? b.bitcast(U32, index) : b.convert(op.uconvert, U32, index);
}
