/**
 * Whether an instruction is well typed: by the signature in its row, and by the rules that a signature cannot say.
 * Integers of one width are alike, whatever their signedness.
 */
import { wrap } from "./bits.js";
import type { Func } from "./func.js";
import type { Inst } from "./inst.js";
import type { Op } from "./op.js";
import { op } from "./ops/index.js";
import { printType } from "./print.js";
import { BOOL, memberType, pointeeOf, type ScalarType, scalarOf, shapedLike, type Type, VOID } from "./types.js";

/** What is wrong, or null. */
export function typeFault(inst: Inst, fn: Func): string | null {
  return signatureFault(inst) ?? RULES[inst.op.name as keyof typeof op]?.(inst, fn) ?? componentwiseFault(inst);
}

function isAlike(a: Type | undefined, b: Type): boolean {
  if (a === b) return true;
  if (a?.kind === "int" && b.kind === "int") return a.bits === b.bits;
  return a?.kind === "vector" && b.kind === "vector" && a.count === b.count && isAlike(a.element, b.element);
}

function mismatch(what: string, found: Type, wanted: Type | undefined): string | null {
  return isAlike(wanted, found) ? null : `${what} is ${printType(found)}, not ${wanted ? printType(wanted) : "there"}`;
}

const operandIs = (inst: Inst, index: number, wanted: Type | undefined): string | null =>
  mismatch(`operand ${index}`, inst.args[index]!.type, wanted);
const resultIs = (inst: Inst, wanted: Type | undefined): string | null => mismatch("the result", inst.type, wanted);

function operandsAre(inst: Inst, first: number, wanted: Type): string | null {
  const index = inst.args.findIndex((arg, at) => at >= first && !isAlike(wanted, arg.type));
  return index < 0 ? null : operandIs(inst, index, wanted);
}

function signatureFault(inst: Inst): string | null {
  const { operands, result } = inst.op;
  const isOpen = operands.at(-1) === "...";
  const least = operands.length - Number(isOpen);
  if (inst.args.length < least || (!isOpen && inst.args.length > least)) return `it takes ${least} operands`;
  for (const [index, { type, op: opcode, data }] of inst.args.entries()) {
    const kind = index < least ? operands[index]! : "any";
    const found = type.kind === "vector" ? type.element.kind : type.kind;
    if (kind !== "any" && kind !== found) return `operand ${index} is ${printType(type)}, not ${kind}`;
    if (opcode === op.constant && wrap(data as number, (type as ScalarType).bits) !== data) {
      return `operand ${index} holds bits that its type cannot`;
    }
  }
  if (result === "given") return null;
  const first = inst.args[0]?.type ?? VOID;
  return resultIs(inst, result === "void" ? VOID : result === "same" ? first : shapedLike(first, BOOL));
}

/** For the operations whose later operands are counts of any width, how many come before those. */
const VALUE_OPERANDS = new Map<Op, number>([
  [op.shl, 1],
  [op.lshr, 1],
  [op.ashr, 1],
  [op.ldexp, 1],
  [op.ubfe, 1],
  [op.sbfe, 1],
  [op.bfi, 2],
]);

function componentwiseFault(inst: Inst): string | null {
  if (inst.op.scalar === undefined) return null;
  const { type } = inst.args[0]!;
  const values = inst.args.slice(0, VALUE_OPERANDS.get(inst.op));
  const odd = values.findIndex((arg) => !isAlike(type, arg.type));
  return odd >= 0 ? operandIs(inst, odd, type) : resultIs(inst, shapedLike(type, scalarOf(inst.type)));
}

const typeAt = (type: Type, path: readonly number[]): Type | undefined =>
  path.reduce<Type | undefined>((outer, index) => outer && memberType(outer, index), type);
const widthOf = (type: Type): number =>
  type.kind === "pointer" ? 64 : scalarOf(type).bits * (type.kind === "vector" ? type.count : 1);

type Rule = (inst: Inst, fn: Func) => string | null;

const accessChain: Rule = (inst) => {
  const path = inst.args.slice(1).map((index) => (index.op === op.constant ? Number(index.data) : 0));
  if (inst.type.kind !== "pointer") return "the result is not a pointer";
  return mismatch("the pointee", inst.type.pointee, typeAt(pointeeOf(inst.args[0]!), path));
};

const call: Rule = (inst) => {
  const { parameters, returnType } = op.call.of(inst);
  if (inst.args.length !== parameters.length) return `its callee takes ${parameters.length} operands`;
  const odd = parameters.findIndex(({ type }, index) => !isAlike(type, inst.args[index]!.type));
  return odd >= 0 ? operandIs(inst, odd, parameters[odd]!.type) : resultIs(inst, returnType);
};

const construct: Rule = ({ type, args }) => {
  if (type.kind !== "vector") return null;
  const parts = args.map((arg) => (arg.type.kind === "vector" ? arg.type.count : 1));
  const fits = parts.reduce((sum, count) => sum + count, 0) === type.count;
  return fits && args.every((arg) => isAlike(type.element, scalarOf(arg.type))) ? null : "its parts do not make it up";
};

const conversion =
  (kind: Type["kind"]): Rule =>
  ({ type }) =>
    scalarOf(type).kind === kind ? null : `the result is not ${kind}`;

const RULES: Partial<Record<keyof typeof op, Rule>> = {
  phi: (inst) => operandsAre(inst, 0, inst.type),
  select: (inst) => operandsAre(inst, 1, inst.type),
  masked: (inst) => operandsAre(inst, 1, inst.type),
  getVar: (inst) => resultIs(inst, op.getVar.of(inst).type),
  setVar: (inst) => operandIs(inst, 0, op.setVar.of(inst).type),
  load: (inst) => resultIs(inst, pointeeOf(inst.args[0]!)),
  store: (inst) => operandIs(inst, 1, pointeeOf(inst.args[0]!)),
  accessChain,
  inBoundsAccessChain: accessChain,
  call,
  construct,
  extract: (inst) => resultIs(inst, typeAt(inst.args[0]!.type, op.extract.of(inst))),
  insert: (inst) => operandIs(inst, 1, inst.type) ?? operandIs(inst, 0, typeAt(inst.type, op.insert.of(inst))),
  bitcast: ({ type, args }) => (widthOf(type) === widthOf(args[0]!.type) ? null : "it changes the number of bits"),
  uconvert: conversion("int"),
  sconvert: conversion("int"),
  ftou: conversion("int"),
  ftos: conversion("int"),
  fconvert: conversion("float"),
  utof: conversion("float"),
  stof: conversion("float"),
  branch: (inst) => operandIs(inst, 0, BOOL),
  return: (_, fn) => (fn.returnType === VOID ? null : "it returns no value"),
  returnValue: (inst, fn) => operandIs(inst, 0, fn.returnType),
};
