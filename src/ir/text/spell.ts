/** How the text form spells types, constants, decorations and the data of instructions. */
import { BuiltIn, Decoration, StorageClass } from "../../spirv-binary/enums.js";
import { nameOf } from "../../spirv-binary/grammar.js";
import { floatReader, type Scalar, shortestDecimal } from "../bits.js";
import { Func } from "../func.js";
import { Variable } from "../inst.js";
import { type Annotation, type Decorated, Global } from "../module.js";
import { BOOL, type ScalarType, type Type, U32 } from "../types.js";
import { isPlainName, isType, type Names } from "./names.js";

export function spellType(type: Type, names: Names): string {
  switch (type.kind) {
    case "void":
    case "bool":
    case "sampler":
      return type.kind;
    case "int":
      return `${type.signed ? "i" : "u"}${type.bits}`;
    case "float":
      return `f${type.bits}`;
    case "vector":
    case "matrix":
      return `${spellType(type.element, names)}x${type.count}`;
    case "pointer":
      return `ptr<${nameOf(StorageClass, type.storage)}, ${spellType(type.pointee, names)}>`;
    case "image": {
      const { kind: _, ...operands } = type;
      return `image<${spellData(operands, names)}>`;
    }
    case "sampledImage":
      return `sampled<${spellType(type.image, names)}>`;
    default:
      return names.of(type);
  }
}

function spellInteger(value: Scalar): string {
  return value > 9999 && (typeof value === "bigint" || Number.isInteger(value))
    ? `0x${value.toString(16)}`
    : `${value}`;
}

/** The shortest decimal that gives these bits back, or the bits where there is none. */
function spellFloat(bits: Scalar, width: number): string {
  const value = floatReader(width)(bits);
  return Number.isFinite(value) && !Object.is(value, -0) ? shortestDecimal(value, width) : `0x${bits.toString(16)}`;
}

export function spellConstant(type: ScalarType, bits: Scalar, names: Names): string {
  if (type === BOOL) return bits ? "true" : "false";
  if (type === U32) return spellInteger(bits);
  return `${type.kind === "float" ? spellFloat(bits, type.bits) : spellInteger(bits)}:${spellType(type, names)}`;
}

/** Much as JSON, with types and references to declarations. */
export function spellData(data: unknown, names: Names): string {
  if (typeof data === "number") return spellInteger(data);
  if (typeof data === "bigint") return `${spellInteger(data)}n`;
  if (typeof data === "string") return JSON.stringify(data);
  if (typeof data !== "object" || data === null) return String(data);
  if (data instanceof Global || data instanceof Func || data instanceof Variable) return names.of(data);
  if (isType(data)) return spellType(data, names);
  if (Symbol.iterator in data) {
    return `[${Array.from(data as Iterable<unknown>, (item) => spellData(item, names)).join(", ")}]`;
  }
  const fields = Object.entries(data)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => `${isPlainName(key) ? key : JSON.stringify(key)}: ${spellData(value, names)}`);
  return `{${fields.join(", ")}}`;
}

/** Decorations or execution modes in brackets, after a space; nothing where there are none. */
export function spellAnnotations(list: readonly Annotation[], kinds: Record<string, number>, names: Names): string {
  const spelled = list.map(({ kind, operands }) => {
    if (kinds === Decoration && kind === Decoration.BuiltIn) return `BuiltIn ${nameOf(BuiltIn, operands[0] as number)}`;
    return [nameOf(kinds, kind), ...operands.map((operand) => spellData(operand, names))].join(" ");
  });
  return list.length === 0 ? "" : ` [${spelled.join(", ")}]`;
}

/** A thing's name, unless `reference` already says it, and its decorations. */
export function spellDecorated(thing: Decorated, reference: string, names: Names): string {
  const isImplied = thing.name === null || (isPlainName(thing.name) && reference.slice(1) === thing.name);
  return `${isImplied ? "" : ` ${JSON.stringify(thing.name)}`}${spellAnnotations(thing.decorations, Decoration, names)}`;
}
