/**
 * The IR's types, which are SPIR-V's. Scalars, vectors, matrices, pointers and images are interned, so `===`
 * compares them. Arrays, structs and opaque types are nominal, since each carries its own layout.
 */
import type { Decorated, Global, Operand } from "./module.js";

export interface ScalarType {
  readonly kind: "bool" | "int" | "float";
  readonly bits: number;
  /** Only SPIR-V input has signed types. Operations carry their own signedness and ignore this. */
  readonly signed: boolean;
}

export interface VoidType {
  readonly kind: "void";
}

export interface VectorType {
  readonly kind: "vector";
  readonly element: ScalarType;
  readonly count: number;
}

export interface MatrixType {
  readonly kind: "matrix";
  /** The type of one column. */
  readonly element: VectorType;
  readonly count: number;
}

export interface ArrayType extends Decorated {
  readonly kind: "array";
  readonly element: Type;
  /** A length, a specialisation constant, or null for a runtime array. */
  readonly count: number | Global | null;
}

export interface StructMember extends Decorated {
  type: Type;
}

export interface StructType extends Decorated {
  readonly kind: "struct";
  readonly members: StructMember[];
}

export interface PointerType {
  readonly kind: "pointer";
  readonly storage: number;
  readonly pointee: Type;
}

/** The operands of OpTypeImage. */
export interface ImageType {
  readonly kind: "image";
  readonly texel: ScalarType | VoidType;
  readonly dim: number;
  readonly depth: number;
  readonly arrayed: boolean;
  readonly multisampled: boolean;
  /** 1 for a sampled image, 2 for a storage image, 0 where it is not known. */
  readonly sampled: number;
  readonly format: number;
  /** The access qualifier of a Kernel module's image. */
  readonly access?: number;
}

export interface SamplerType {
  readonly kind: "sampler";
}

export interface SampledImageType {
  readonly kind: "sampledImage";
  readonly image: ImageType;
}

/** A SPIR-V type that we carry through without modelling it. */
export interface OpaqueType extends Decorated {
  readonly kind: "opaque";
  readonly opcode: number;
  readonly operands: Operand[];
}

export type Type =
  | VoidType
  | ScalarType
  | VectorType
  | MatrixType
  | ArrayType
  | StructType
  | PointerType
  | ImageType
  | SamplerType
  | SampledImageType
  | OpaqueType;

/** A type's vectors or matrices are keyed by their length, and its pointers by their storage class from here on. */
const POINTER_KEYS = 1 << 16;

const derived = new WeakMap<Type, Map<number | string, Type>>();

function intern<T extends Type>(base: Type, key: number | string, make: () => T): T {
  let table = derived.get(base);
  if (!table) {
    table = new Map();
    derived.set(base, table);
  }
  let type = table.get(key);
  if (!type) {
    type = make();
    table.set(key, type);
  }
  return type as T;
}

export const VOID: VoidType = { kind: "void" };
export const SAMPLER: SamplerType = { kind: "sampler" };
export const BOOL: ScalarType = { kind: "bool", bits: 1, signed: false };

export function intType(bits: number, signed = false): ScalarType {
  return intern(VOID, signed ? -bits : bits, () => ({ kind: "int", bits, signed }));
}

export function floatType(bits: number): ScalarType {
  return intern(SAMPLER, bits, () => ({ kind: "float", bits, signed: false }));
}

export const U8 = intType(8);
export const U16 = intType(16);
export const U32 = intType(32);
export const U64 = intType(64);
export const I32 = intType(32, true);
export const F16 = floatType(16);
export const F32 = floatType(32);
export const F64 = floatType(64);

const newVector = (element: ScalarType, count: number): VectorType =>
  intern(element, count, () => ({ kind: "vector", element, count }));

/** By length. Nearly all vectors are of these. */
const WORD_VECTORS = [0, 1, 2, 3, 4].map((count) => newVector(U32, count));
const FLOAT_VECTORS = [0, 1, 2, 3, 4].map((count) => newVector(F32, count));

export function vectorType(element: ScalarType, count: number): VectorType {
  if (count > 4 || (element !== U32 && element !== F32)) return newVector(element, count);
  return (element === U32 ? WORD_VECTORS : FLOAT_VECTORS)[count]!;
}

export function matrixType(element: VectorType, count: number): MatrixType {
  return intern(element, count, () => ({ kind: "matrix", element, count }));
}

const newPointer = (storage: number, pointee: Type): PointerType =>
  intern(pointee, POINTER_KEYS + storage, () => ({ kind: "pointer", storage, pointee }));

/** By storage class, for those of SPIR-V's core. */
const WORD_POINTERS = Array.from({ length: 13 }, (_, storage) => newPointer(storage, U32));
const FLOAT_POINTERS = Array.from({ length: 13 }, (_, storage) => newPointer(storage, F32));

export function pointerType(storage: number, pointee: Type): PointerType {
  if (storage >= WORD_POINTERS.length || (pointee !== U32 && pointee !== F32)) return newPointer(storage, pointee);
  return (pointee === U32 ? WORD_POINTERS : FLOAT_POINTERS)[storage]!;
}

export function imageType(image: Omit<ImageType, "kind">): ImageType {
  const { dim, depth, arrayed, multisampled, sampled, format, access } = image;
  const key = `${dim} ${depth} ${arrayed} ${multisampled} ${sampled} ${format} ${access}`;
  return intern(image.texel, key, () => ({ ...image, kind: "image" }));
}

export function sampledImageType(image: ImageType): SampledImageType {
  return intern(image, "sampled", () => ({ kind: "sampledImage", image }));
}

export function arrayType(element: Type, count: ArrayType["count"], decorated: Partial<Decorated> = {}): ArrayType {
  return { kind: "array", element, count, name: decorated.name ?? null, decorations: decorated.decorations ?? [] };
}

export function structType(members: StructMember[], decorated: Partial<Decorated> = {}): StructType {
  return { kind: "struct", members, name: decorated.name ?? null, decorations: decorated.decorations ?? [] };
}

/** Types have many shapes, so reading `kind` is slow. These are told by identity. */
const isCommonScalar = (type: Type): boolean => type === U32 || type === F32 || type === BOOL || type === U64;

export function isScalar(type: Type): type is ScalarType {
  return isCommonScalar(type) || type.kind === "int" || type.kind === "float" || type.kind === "bool";
}

/** A scalar type itself, or the component type of a vector or matrix. */
export function scalarOf(type: Type): ScalarType {
  if (isCommonScalar(type)) return type as ScalarType;
  if (type.kind === "vector") return type.element;
  return type.kind === "matrix" ? type.element.element : (type as ScalarType);
}

/** `scalar`, or a vector of it as long as `shape` where that is a vector. */
export function shapedLike(shape: Type, scalar: ScalarType): ScalarType | VectorType {
  return !isCommonScalar(shape) && shape.kind === "vector" ? vectorType(scalar, shape.count) : scalar;
}

/** The type of a composite's member or element. */
export function memberType(type: Type, index: number): Type | undefined {
  if (type.kind === "struct") return type.members[index]?.type;
  return type.kind === "vector" || type.kind === "matrix" || type.kind === "array" ? type.element : undefined;
}

export function pointeeOf(pointer: { readonly type: Type }): Type {
  return (pointer.type as PointerType).pointee;
}

/** The members, elements, columns or components of a composite. 0 for a runtime array. */
export function partCount(type: Type): number {
  if (type.kind === "struct") return type.members.length;
  if (!("element" in type) || type.count === null) return 0;
  return typeof type.count === "number" ? type.count : Number(type.count.value);
}

export function mapParts<Result>(type: Type, make: (index: number, part: Type) => Result): Result[] {
  return Array.from({ length: partCount(type) }, (_, index) => make(index, memberType(type, index)!));
}
