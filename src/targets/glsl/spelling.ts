/** Types and constants as GLSL spells them. It gathers what they need declared: extensions, structs and helpers. */
import { floatReader, type Scalar, shortestDecimal, signedValue, type Value } from "../../ir/bits.js";
import type { Global } from "../../ir/module.js";
import {
  type ImageType,
  intType,
  isScalar,
  mapParts,
  memberType,
  type PointerType,
  type ScalarType,
  type StructType,
  scalarOf,
  type Type,
} from "../../ir/types.js";
import { Dim, StorageClass } from "../../spirv-binary/enums.js";
import { nameOf, opcodeName } from "../../spirv-binary/grammar.js";
import { getOrMake } from "../../support/maps.js";
import { atom, call, decimal, type Expression, wholeNumber } from "../text/expression.js";
import { GlslIdentifiers } from "./identifiers.js";
import { notInGlsl } from "./ops.js";

export interface Spelt extends Expression {
  /** Where it is a vector with this in every component, which most operations take in its place. */
  readonly scalar?: Expression;
  /** Its operands may change places. */
  readonly commutes?: boolean;
}

/** What the functions that cast bits call each width. */
const BIT_CASTS: Readonly<Record<number, readonly [float: string, int: string]>> = {
  16: ["float16", "int16"],
  32: ["float", "int"],
  64: ["double", "int64"],
};

/** Integers above this are shown as what they add up to. */
const SMALL_NEGATIVE = 2 ** 32 - 4096;

const capitalized = (word: string): string => word[0]!.toUpperCase() + word.slice(1);

export class Spelling {
  readonly extensions = new Set<string>();
  /** Each after those that it holds. */
  readonly structs: string[] = [];
  /** The definitions of functions that stand in for what GLSL lacks. */
  readonly helpers = new Set<string>();
  /** The types of device addresses, each a block. */
  readonly references = new Map<Type, string>();
  private readonly structNames = new Map<StructType, string>();
  private readonly memberScopes = new Map<StructType, GlslIdentifiers>();

  constructor(readonly names: GlslIdentifiers) {}

  /** Returns `result`, for use within an expression. */
  needing<Result>(extension: string, result: Result): Result {
    this.extensions.add(`GL_${extension}`);
    return result;
  }

  type(type: Type): string {
    switch (type.kind) {
      case "vector":
        if (type.count > 4) throw notInGlsl(`vectors of ${type.count}`);
        return `${this.prefix(type.element)}vec${type.count}`;
      case "matrix":
        return `${this.prefix(scalarOf(type))}mat${type.count}${type.element.count === type.count ? "" : `x${type.element.count}`}`;
      case "array":
        return this.declaration(type, "").replace(" ", "");
      case "struct":
        return getOrMake(this.structNames, type, () => this.declareStruct(type));
      case "pointer":
        return this.reference(type);
      case "image":
        return this.image(
          type,
          type.dim === Dim.SubpassData ? "subpassInput" : type.sampled === 2 ? "image" : "texture",
        );
      case "sampledImage":
        return this.sampler(type.image, type.image.depth === 1);
      case "opaque":
        throw notInGlsl(opcodeName(type.opcode));
      default:
        return isScalar(type) ? this.scalar(type) : type.kind;
    }
  }

  /** An array's lengths follow its name. */
  declaration(type: Type, name: string): string {
    let [element, lengths] = [type, ""];
    for (; element.kind === "array"; element = element.element) lengths += `[${this.length(element.count)}]`;
    return `${this.type(element)} ${name}${lengths}`;
  }

  length(count: number | Global | null): string {
    return typeof count === "number" ? String(count) : count === null ? "" : this.global(count);
  }

  global(global: Global): string {
    return this.names.of(global, global.name, global.kind === "variable" ? "v" : "constant");
  }

  member(type: StructType, index: number): string {
    const member = type.members[index]!;
    return getOrMake(this.memberScopes, type, () => new GlslIdentifiers()).of(member, member.name, "m");
  }

  /** Its members become global names, as those of a block with no instance are. */
  openUp(type: StructType): void {
    this.memberScopes.set(type, this.names);
  }

  sampler(image: ImageType, compares: boolean): string {
    return this.image(image, "sampler") + (compares ? "Shadow" : "");
  }

  constant(type: Type, value: Value): Spelt {
    if (typeof value !== "object") return this.literal(type as ScalarType, value);
    const parts = value.map((part, index) => this.constant(memberType(type, index)!, part));
    const isSplat = type.kind === "vector" && parts.every(({ text }) => text === parts[0]!.text);
    return isSplat ? this.splat(type, parts[0]!) : call(this.type(type), parts);
  }

  zero(type: Type): Spelt {
    if (isScalar(type)) return this.literal(type, type.bits === 64 ? 0n : 0);
    if (type.kind === "pointer") return call(this.type(type), [this.zero(intType(64))]);
    if (type.kind === "vector") return this.splat(type, this.zero(type.element));
    return call(
      this.type(type),
      type.kind === "matrix" ? [this.zero(scalarOf(type))] : mapParts(type, (_, part) => this.zero(part)),
    );
  }

  splat(type: Type, scalar: Expression): Spelt {
    return { ...call(this.type(type), [scalar]), scalar };
  }

  /** Changes the signedness of integers, which keeps their bits. Other types stay as they are. */
  signed(value: Spelt, from: Type, to: Type): Spelt {
    if (from === to || scalarOf(from).kind !== "int" || scalarOf(from) === scalarOf(to)) return value;
    if (value.scalar) return this.splat(to, this.signed(value.scalar, scalarOf(from), scalarOf(to)));
    return call(this.type(to), [value]);
  }

  /** Between floats and integers of one width. */
  bitCast(value: Expression, from: ScalarType, to: ScalarType): Expression {
    const name = ({ kind, bits, signed }: ScalarType): string =>
      kind === "float" ? BIT_CASTS[bits]![0] : `${signed ? "" : "u"}${BIT_CASTS[bits]![1]}`;
    for (const type of [from, to]) this.scalar(type);
    return call(`${name(from)}BitsTo${capitalized(name(to))}`, [value]);
  }

  /** Declares a SPIR-V instruction as a function. `parameters` are types, with any qualifiers. */
  instruction(name: string, id: string, result: Type, parameters: readonly string[]): string {
    this.helpers.add(`spirv_instruction(${id}) ${this.type(result)} ${name}(${parameters.join(", ")});`);
    return this.needing("EXT_spirv_intrinsics", name);
  }

  private scalar({ kind, bits, signed }: ScalarType): string {
    if (kind === "bool") return kind;
    const name = kind === "float" || signed ? kind : "uint";
    if (bits === 32) return name;
    if (kind === "float" && bits === 64) return "double";
    return this.needing(`EXT_shader_explicit_arithmetic_types_${kind}${bits}`, `${name}${bits}_t`);
  }

  private prefix(scalar: ScalarType): string {
    const name = this.scalar(scalar);
    return name === "float" ? "" : name[0]! + (name.endsWith("_t") ? scalar.bits : "");
  }

  private image({ texel, dim, multisampled, arrayed }: ImageType, kind: string): string {
    if (texel.kind === "void" || dim > Dim.SubpassData) throw notInGlsl("images of this kind");
    if (texel.bits === 64) this.needing("EXT_shader_image_int64", null);
    const shape = dim === Dim.SubpassData ? "" : dim === Dim.Rect ? "2DRect" : nameOf(Dim, dim);
    return `${this.prefix(texel)}${kind}${shape}${multisampled ? "MS" : ""}${arrayed ? "Array" : ""}`;
  }

  private declareStruct(type: StructType): string {
    if (type.members.length === 0) throw notInGlsl("empty structs");
    const members = type.members.map(
      (member, index) => `  ${this.declaration(member.type, this.member(type, index))};`,
    );
    const name = this.names.of(type, type.name, "Struct");
    this.structs.push(`struct ${name} {`, ...members, "};");
    return name;
  }

  private reference({ storage, pointee }: PointerType): string {
    if (storage !== StorageClass.PhysicalStorageBuffer) throw notInGlsl("pointers that are chosen as the shader runs");
    const isPlain = isScalar(pointee) || pointee.kind === "vector";
    const name = isPlain ? `${capitalized(this.type(pointee))}At` : "name" in pointee ? pointee.name : null;
    this.needing("EXT_buffer_reference", null);
    return getOrMake(this.references, pointee, () => this.names.of({}, name, "Pointer"));
  }

  private literal(type: ScalarType, bits: Scalar): Expression {
    if (type.kind === "bool") return atom(String(bits !== 0));
    const name = this.scalar(type);
    if (type.kind === "float") {
      const value = floatReader(type.bits)(bits);
      // glslang would round a half's decimal towards zero, and lose a denormal's.
      const isPlain =
        Number.isFinite(value) && (value === 0 || Math.abs(value) >= (type.bits === 64 ? 1e-290 : 2 ** -126));
      if (!isPlain) return this.bitCast(this.literal(intType(type.bits), bits), intType(type.bits), type);
      const shortest = type.bits === 32 ? shortestDecimal(value, 32) : String(value);
      const isRound = /0{6}$/.test(shortest);
      const whole = Number.isInteger(value) && Math.abs(value) < 1e10 ? String(value) : shortest;
      const digits = decimal(value, (isRound ? Number(shortest).toExponential() : whole).replace("+", ""));
      return atom(digits + (type.bits === 32 ? "" : type.bits === 64 ? "lf" : "hf"));
    }
    const isNegative = type.signed || (type.bits === 32 && bits >= SMALL_NEGATIVE && isNoMask(Number(bits)));
    const value = isNegative ? signedValue(bits, type.bits) : bits;
    const digits = value >= 0 ? wholeNumber(value) : value >= -4096 ? String(value) : wholeNumber(bits);
    if (type.bits < 32) return call(name, [atom(value < 0 ? String(value) : digits)]);
    return atom(`${digits}${type.signed ? "" : "u"}${type.bits === 64 ? "l" : ""}`);
  }
}

/** Ones and then zeros are more likely a mask than a number. */
function isNoMask(word: number): boolean {
  return (-word & (-word - 1)) !== 0;
}
