/** Types and constants in the decompiler's C-like language, which takes its vector types from HLSL. */
import { floatReader, type Scalar, shortestDecimal, signedValue, type Value } from "../../ir/bits.js";
import { Global } from "../../ir/module.js";
import { type ImageType, isScalar, memberType, type ScalarType, type StructType, type Type } from "../../ir/types.js";
import { Dim } from "../../spirv-binary/enums.js";
import { nameOf, opcodeName } from "../../spirv-binary/grammar.js";
import { atom, call, decimal, type Expression, wholeNumber } from "../text/expression.js";
import { identifierFrom, Names } from "../text/names.js";

const INTEGERS: Readonly<Record<number, string>> = { 8: "char", 16: "short", 32: "int", 64: "long" };
const FLOATS: Readonly<Record<number, string>> = { 16: "half", 32: "float", 64: "double" };

/** Words that would mislead as the name of a variable. */
const KEYWORDS = "if else for while switch case default break continue return goto discard struct void true false";

/** A word this close to 2^32 reads better as a negative number. */
const SMALL_NEGATIVE = 2 ** 32 - 256;

export class Spelling {
  readonly names = new Names(false);
  /** The structs that have been mentioned. */
  readonly structs = new Set<StructType>();

  constructor() {
    for (const keyword of KEYWORDS.split(" ")) this.names.of({}, keyword, "");
  }

  type(type: Type): string {
    if (isScalar(type)) {
      if (type.kind === "int") return `${type.signed ? "" : "u"}${INTEGERS[type.bits]}`;
      return type.kind === "bool" ? "bool" : FLOATS[type.bits]!;
    }
    switch (type.kind) {
      case "vector":
        return `${this.type(type.element)}${type.count}`;
      case "matrix":
        return `${this.type(type.element.element)}${type.count}x${type.element.count}`;
      case "array":
        return `${this.type(type.element)}[${type.count instanceof Global ? this.global(type.count) : (type.count ?? "")}]`;
      case "struct":
        this.structs.add(type);
        return this.names.of(type, type.name, "Struct");
      case "pointer":
        return `${this.type(type.pointee)}*`;
      case "image":
        return this.image(type, type.sampled === 2 ? "Image" : "Texture");
      case "sampledImage":
        return this.image(type.image, "Sampler");
      case "opaque":
        return opcodeName(type.opcode).replace("OpType", "");
      default:
        return type.kind === "void" ? "void" : "Sampler";
    }
  }

  global(global: Global): string {
    return this.names.of(global, global.name, "global");
  }

  member(type: StructType, index: number): string {
    return identifierFrom(type.members[index]?.name ?? "") || `member${index}`;
  }

  constant(type: Type, value: Value): Expression {
    if (typeof value !== "object") return atom(literal(type as ScalarType, value));
    return call(
      this.type(type),
      value.map((part, index) => this.constant(memberType(type, index)!, part)),
    );
  }

  private image({ dim, multisampled, arrayed, texel }: ImageType, kind: string): string {
    return `${kind}${nameOf(Dim, dim)}${multisampled ? "MS" : ""}${arrayed ? "Array" : ""}<${this.type(texel)}>`;
  }
}

function literal(type: ScalarType, bits: Scalar): string {
  if (type.kind === "bool") return String(bits !== 0);
  if (type.kind === "int") {
    const isNegative = type.signed || (type.bits === 32 && bits >= SMALL_NEGATIVE);
    const value = isNegative ? signedValue(bits, type.bits) : bits;
    return value < 0 ? String(value) : wholeNumber(value);
  }
  const value = floatReader(type.bits)(bits);
  if (!Number.isFinite(value)) return Number.isNaN(value) ? "NAN" : `${value < 0 ? "-" : ""}INFINITY`;
  return decimal(value, type.bits === 32 ? shortestDecimal(value, 32) : String(value));
}
