/**
 * Finds the floats on whose last bits a result hangs. Those stay `precise`, and no idiom that rounds otherwise may
 * touch them. The rest are left to GLSL's rules, as they were in the shader's source.
 */
import type { Func } from "../../../ir/func.js";
import { type Inst, InstFlag } from "../../../ir/inst.js";
import type { Global } from "../../../ir/module.js";
import type { Op } from "../../../ir/op.js";
import { op } from "../../../ir/ops/index.js";
import { pathOf, storageOf } from "../../../ir/pointers.js";
import { scalarOf } from "../../../ir/types.js";
import { classOf } from "../../../spirv-binary/grammar.js";
import { groupBy } from "../../../support/maps.js";
import { isMoved } from "./float-types.js";
import { numbersOf } from "./graph.js";
import { slotOf } from "./reads.js";

/** A last place of their operand shows only where that lies on an edge, as with any comparison. */
const ROUNDS_TO_WHOLE = new Set<Op>([op.floor, op.ceil, op.trunc, op.roundEven, op.round]);
const EQUALITIES = new Set<Op>([op.foeq, op.fone, op.fueq, op.fune]);
const SUMS = new Set<Op>([op.fadd, op.fsub, op.fma]);
const RECIPROCALS = new Set<Op>([op.fdiv, op.rsqrt, op.sqrt]);
/** From this factor on, the fraction of a product is a hash of its operand. */
const AMPLIFIES = 1000;

const isFloat = (value: Inst): boolean => scalarOf(value.type).kind === "float";
const isLiteral = (value: Inst): boolean => value.op === op.constant;
const unsigned = (value: Inst): Inst => (value.op === op.fneg ? unsigned(value.args[0]!) : value);
const memoryOf = (pointer: Inst): string | Global | number => {
  const { global } = pathOf(pointer);
  return global ? slotOf(global) : storageOf(pointer);
};

export function findPrecise(fn: Func, isExact: boolean): void {
  const all = fn.allInsts();
  const exact = new Set(isExact ? all : all.flatMap(sensitiveValues));
  const stores = groupBy(fn.withOp(op.store), (store) => memoryOf(store.args[0]!));
  for (const value of exact) {
    if (value.op === op.load) {
      for (const store of stores.get(memoryOf(value.args[0]!)) ?? []) exact.add(store.args[1]!);
      stores.delete(memoryOf(value.args[0]!));
    }
    const passesOn = isFloat(value) && !ROUNDS_TO_WHOLE.has(value.op) && classOf(value.op.spirv) !== "Image";
    for (const [index, arg] of value.args.entries())
      if (value.op === op.bitcast || isMoved(value, index) || (passesOn && isFloat(arg))) exact.add(arg);
  }
  for (const inst of all)
    inst.flags = (inst.flags & ~InstFlag.Precise) | (isFloat(inst) && exact.has(inst) ? InstFlag.Precise : 0);
}

/** Those that must be exact for this instruction to give what it does. */
function sensitiveValues(inst: Inst): Inst[] {
  const { op: row, args } = inst;
  const isWide = isFloat(inst) && scalarOf(inst.type).bits === 64;
  if (isWide || (SUMS.has(row) && (cancels(inst) || isResidual(inst)))) return [inst];
  if (row === op.isNan || row === op.isInf || (EQUALITIES.has(row) && !args.some(isLiteral))) return args;
  if (row === op.fract && gain(args[0]!, 3) >= AMPLIFIES) return [inst];
  const whole = row === op.fsub || row === op.fadd ? args.map(unsigned).find((arg) => arg.op === op.floor) : undefined;
  if (whole && args.includes(whole.args[0]!) && gain(whole.args[0]!, 3) >= AMPLIFIES) return [inst];
  if (row === op.bitcast || row === op.store) return [];
  return args.filter((arg, index) => scalarOf(arg.type).kind === "int" && !isMoved(inst, index));
}

/** The most that a value is some other times a constant. */
function gain(value: Inst, depth: number): number {
  const { op: row, args } = unsigned(value);
  if (depth === 0 || (row !== op.fmul && !SUMS.has(row))) return 1;
  const gains = args.map((arg, index) => {
    const isFactor = row === op.fmul || (row === op.fma && index < 2);
    return gain(arg, depth - 1) * (isFactor ? Math.abs(numbersOf(args[1 - index]!)?.[0] ?? 1) : 1);
  });
  return Math.max(...gains);
}

/** Whether a sum has a term and its negation, so that all it computes is an error of rounding: `(a + b) - a`. */
function cancels(sum: Inst): boolean {
  const signs = new Map<string, number>();
  const note = (key: string, sign: number): boolean => signs.get(key) === -sign || !signs.set(key, sign);
  const product = (args: readonly Inst[], sign: number): boolean => {
    const factors = args.slice(0, 2);
    const negations = factors.filter((factor) => factor.op === op.fneg).length;
    return note(
      factors
        .map((factor) => unsigned(factor).id)
        .sort()
        .join("*"),
      negations === 1 ? -sign : sign,
    );
  };
  const visit = (term: Inst, sign: number, depth: number): boolean => {
    const { op: row, args } = term;
    const [number] = numbersOf(term) ?? [];
    // Only a large constant rounds what it is added to.
    if (number !== undefined)
      return Math.abs(number) >= AMPLIFIES && note(`#${Math.abs(number)}`, sign * Math.sign(number));
    if (row === op.fneg) return visit(args[0]!, -sign, depth);
    if (row === op.fmul) return product(args, sign);
    if (note(`${term.id}`, sign)) return true;
    if (depth === 0 || !SUMS.has(row)) return false;
    if (row === op.fma) return product(args, sign) || visit(args[2]!, sign, depth - 1);
    return visit(args[0]!, sign, depth - 1) || visit(args[1]!, row === op.fsub ? -sign : sign, depth - 1);
  };
  return visit(sum, 1, 3);
}

function isWithin(value: Inst, part: Inst, depth: number): boolean {
  return (
    unsigned(value) === part ||
    (depth > 0 && value.op !== op.phi && value.args.some((arg) => isWithin(unsigned(arg), part, depth - 1)))
  );
}

/** What is left of a quotient or a root, or of an angle less whole turns in several parts. Only a fused product gives it. */
function isResidual({ op: row, args }: Inst): boolean {
  if (row !== op.fma) return false;
  const [a, b, c] = args.map(unsigned) as [Inst, Inst, Inst];
  const inverts = (value: Inst, of: Inst, depth: number): boolean =>
    RECIPROCALS.has(value.op)
      ? unsigned(value.args.at(-1)!) === of
      : depth > 0 &&
        (value.op === op.fmul || value.op === op.fma) &&
        value.args.some((arg) => inverts(unsigned(arg), of, depth - 1));
  const divides = (quotient: Inst, divisor: Inst): boolean =>
    inverts(quotient, divisor, 2) && (Math.abs(numbersOf(c)?.[0] ?? 0) === 1 || isWithin(quotient, c, 2));
  if (divides(a, b) || divides(b, a) || (a === b && inverts(a, c, 2))) return true;
  const turns = [a, b].find((factor) => ROUNDS_TO_WHOLE.has(factor.op));
  return (
    turns !== undefined &&
    c.op === op.fma &&
    [args, c.args].every((list) => list.slice(0, 2).every((arg) => isLiteral(arg) || unsigned(arg) === turns))
  );
}
