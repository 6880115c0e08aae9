/** Questions about SPIR-V's grammar, answered from the generated tables. Each index is built when first needed. */

import { getOrMake } from "../support/maps.js";
import { SpvOp } from "./enums.js";
import { ENUM_KINDS, type EnumKind, OPCODES_BY_CLASS, OPCODES_BY_SIGNATURE } from "./grammar-tables.js";

/** What one word of an instruction is. Values from `FirstEnum` up name an enumeration: see `enumKindOf`. */
export const Role = {
  /** The opcode and word count, or a word of the module's header. */
  Head: 0,
  Type: 1,
  Result: 2,
  Id: 3,
  Word: 4,
  String: 5,
  /** The opcode inside an OpSpecConstantOp. */
  Opcode: 6,
  /** Only in signatures: a literal as wide as the selector, then a label. */
  Case: 7,
  /** Only in signatures: an id, then a word. */
  IdWord: 8,
  FirstEnum: 9,
} as const;

export interface OperandSpec {
  role: number;
  optional: boolean;
  repeated: boolean;
}

const PLAIN_ROLES: Readonly<Record<string, number>> = {
  type: Role.Type,
  result: Role.Result,
  id: Role.Id,
  word: Role.Word,
  string: Role.String,
  opcode: Role.Opcode,
  case: Role.Case,
  idWord: Role.IdWord,
};

const ENUM_KIND_NAMES = Object.keys(ENUM_KINDS);
const parsedSignatures = new Map<string, readonly OperandSpec[]>();

/** Reads a list of operands as the tables spell it: `"type result id MemoryAccess?"`. */
export function parseSignature(signature: string): readonly OperandSpec[] {
  return getOrMake(parsedSignatures, signature, () => (signature === "" ? [] : signature.split(" ").map(parseOperand)));
}

function parseOperand(text: string): OperandSpec {
  const kind = text.replace(/[?*]+$/, "");
  const role = PLAIN_ROLES[kind] ?? Role.FirstEnum + ENUM_KIND_NAMES.indexOf(kind);
  return { role, optional: kind !== text, repeated: text.includes("*") };
}

export function enumKindOf(role: number): EnumKind {
  return ENUM_KINDS[ENUM_KIND_NAMES[role - Role.FirstEnum]!]!;
}

function byOpcode(groups: Readonly<Record<string, readonly number[]>>): Map<number, string> {
  const index = new Map<number, string>();
  for (const [key, opcodes] of Object.entries(groups)) {
    for (const opcode of opcodes) index.set(opcode, key);
  }
  return index;
}

let signatures: Map<number, string> | undefined;
let classes: Map<number, string> | undefined;

/** The operands of an opcode, result type and result included; undefined where the grammar lacks it. */
export function operandsOf(opcode: number): readonly OperandSpec[] | undefined {
  signatures ??= byOpcode(OPCODES_BY_SIGNATURE);
  const signature = signatures.get(opcode);
  return signature === undefined ? undefined : parseSignature(signature);
}

/** The section of the specification that holds an opcode, such as `"Arithmetic"` or `"Atomic"`. */
export function classOf(opcode: number): string | undefined {
  classes ??= byOpcode(OPCODES_BY_CLASS);
  return classes.get(opcode);
}

const memberNames = new Map<object, Map<number, string>>();

/** The name of a member of one of the objects in enums.ts, or its number where it has none. */
export function nameOf(members: Readonly<Record<string, number>>, value: number): string {
  const invert = (): Map<number, string> => new Map(Object.entries(members).map(([name, member]) => [member, name]));
  return getOrMake(memberNames, members, invert).get(value) ?? String(value);
}

export function opcodeName(opcode: number): string {
  return `Op${nameOf(SpvOp, opcode)}`;
}

/** Whether an opcode is float arithmetic that a driver may fuse or reorder, unless it is marked NoContraction. */
export function isContractible(opcode: number): boolean {
  if (opcode >= SpvOp.FRem && opcode <= SpvOp.Dot) return true;
  return opcode === SpvOp.FAdd || opcode === SpvOp.FSub || opcode === SpvOp.FMul || opcode === SpvOp.FDiv;
}
