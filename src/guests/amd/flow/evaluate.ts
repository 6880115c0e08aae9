/** Constant propagation through the scalar instructions with which compilers build code and stack addresses. */

import { BUDGETS } from "../../../support/budgets.js";
import { concatMap } from "../../../support/lists.js";
import type { Decoder } from "../isa/decode.js";
import { scalarMemoryFields } from "../isa/fields.js";
import type { Instruction } from "../isa/instruction.js";
import { byOpcode, OPERAND_DWORDS } from "../isa/opcode.js";
import { isVgpr, Operand } from "../isa/operands.js";
import { writtenRegisters } from "../isa/writes.js";
import { atMost, boundOf, type Known, UNKNOWN, type Value } from "./known.js";

/** Where the code lies, and how to read it and the memory around it. */
export interface CodeSpace {
  readonly decoder: Decoder;
  readonly codeAddress: number;
  readonly waveSize: number;
}

type Fold = (a: number, b: number, scc: number) => number;

/** Each gives its exact result, so that a value past 32 bits, or below zero, is the carry. */
const CARRYING = new Map<string, Fold>([
  ["s_add_u32", (a, b) => a + b],
  ["s_sub_u32", (a, b) => a - b],
  ["s_addc_u32", (a, b, scc) => a + b + scc],
  ["s_subb_u32", (a, b, scc) => a - b - scc],
  ["s_lshl1_add_u32", (a, b) => a * 2 + b],
  ["s_lshl2_add_u32", (a, b) => a * 4 + b],
  ["s_lshl3_add_u32", (a, b) => a * 8 + b],
  ["s_lshl4_add_u32", (a, b) => a * 16 + b],
]);

const PLAIN = new Map<string, Fold>([
  ["s_add_i32", (a, b) => a + b],
  ["s_addk_i32", (a, b) => a + b],
  ["s_sub_i32", (a, b) => a - b],
  ["s_mul_i32", Math.imul],
  ["s_mulk_i32", Math.imul],
  ["s_and_b32", (a, b) => a & b],
  ["s_or_b32", (a, b) => a | b],
  ["s_xor_b32", (a, b) => a ^ b],
  ["s_andn2_b32", (a, b) => a & ~b],
  ["s_min_u32", Math.min],
  ["s_max_u32", Math.max],
  ["s_min_i32", (a, b) => Math.min(a | 0, b | 0)],
  ["s_max_i32", (a, b) => Math.max(a | 0, b | 0)],
  ["s_lshl_b32", (a, b) => a << b],
  ["s_lshr_b32", (a, b) => a >>> b],
  ["s_ashr_i32", (a, b) => a >> b],
  ["s_sext_i32_i8", (a) => (a << 24) >> 24],
  ["s_sext_i32_i16", (a) => (a << 16) >> 16],
]);

export const LARGEST_SIGNED = 0x7fffffff;

const isLoad = byOpcode(({ name }) => /^s_(buffer_)?load_dword/.test(name));

/** The value of a scalar ALU instruction's source. */
export function sourceValue(inst: Instruction, index: number, known: Known): Value {
  if (inst.encoding === "SOPK" && index === inst.opcode.sources.indexOf("imm")) return inst.simm16 >>> 0;
  if (index >= inst.opcode.sources.length) return 0;
  return inst.source(index) === Operand.literal ? inst.literal : known.get(inst.source(index));
}

/** Moves `known` past one instruction. */
export function evaluate(inst: Instruction, known: Known, space: CodeSpace): void {
  const isScalarAlu =
    inst.encoding === "SOP1" || inst.encoding === "SOP2" || inst.encoding === "SOPK" || inst.encoding === "SOPC";
  if (
    isScalarAlu &&
    (evaluateMove(inst, known, space) ||
      evaluateArithmetic(inst, known) ||
      evaluateBitSet(inst, known) ||
      evaluateWideShift(inst, known))
  )
    return;
  if (inst.encoding === "SMEM" && isLoad(inst.opcode)) {
    evaluateLoad(inst, known, space);
    return;
  }
  if (isScalarAlu) known.forget(Operand.scc);
  for (const { first, count } of writtenRegisters(inst, space.waveSize)) {
    for (let index = 0; index < count; index++) known.forget(first + index);
  }
}

function evaluateMove(inst: Instruction, known: Known, space: CodeSpace): boolean {
  // EXEC is also written by instructions that do not name it, so nothing is ever known of it.
  if (inst.dst >= Operand.null) return false;
  switch (inst.name) {
    case "s_movk_i32":
      known.set(inst.dst, sourceValue(inst, 0, known));
      return true;
    case "s_mov_b32":
    case "s_mov_b64":
      choose(inst, known, [inst.src0]);
      return true;
    case "s_cmov_b32":
    case "s_cmov_b64":
      choose(inst, known, [inst.src0, inst.dst]);
      return true;
    case "s_cselect_b32":
    case "s_cselect_b64":
      choose(inst, known, [inst.src0, inst.src1]);
      return true;
    case "s_getpc_b64":
    case "s_swappc_b64":
    case "s_call_b64":
      known.setAddress(inst.dst, space.codeAddress + inst.end);
      return true;
    default:
      return false;
  }
}

/** The destination gets one of `operands`: the first where SCC is set, and the last where it is not. */
function choose(inst: Instruction, known: Known, operands: readonly number[]): void {
  const scc = known.get(Operand.scc);
  const sources = scc < 0 ? operands : [operands.at(scc ? 0 : -1)!];
  // Pairs are aligned, so writing the low word changes no high one.
  for (let half = 0; half < OPERAND_DWORDS[inst.opcode.results[0]!]; half++) {
    const words = sources.map((source) => wordOf(inst, source, half, known));
    if (words.length === 1 && words[0]! >= 0) {
      known.set(inst.dst + half, words[0]!);
      continue;
    }
    const choices = sources.map((source, index) => {
      if (words[index]! >= 0) return [words[index]!];
      return source < Operand.null ? known.choicesOf(source + half) : undefined;
    });
    if (choices.every((each) => each !== undefined))
      known.setChoices(
        inst.dst + half,
        concatMap(choices, (each) => each),
      );
    else known.set(inst.dst + half, atMost(Math.max(...words.map(boundOf))));
  }
}

function wordOf(inst: Instruction, operand: number, half: number, known: Known): Value {
  if (operand < Operand.null) return known.get(operand + half);
  const low = operand === Operand.literal ? inst.literal : known.get(operand);
  // Whether a negative constant is sign-extended depends on its kind.
  return half === 0 ? low : low >= 0 && low <= LARGEST_SIGNED ? 0 : UNKNOWN;
}

function evaluateArithmetic(inst: Instruction, known: Known): boolean {
  if (inst.dst === Operand.execLo || inst.dst === Operand.execHi) return false;
  const carrying = CARRYING.get(inst.name);
  const fold = carrying ?? PLAIN.get(inst.name);
  if (fold === undefined && inst.name !== "s_bfe_u32") return false;
  // The two-operand forms of SOPK work on their destination.
  const a = inst.encoding === "SOPK" ? known.get(inst.dst) : sourceValue(inst, 0, known);
  const b = sourceValue(inst, inst.encoding === "SOPK" ? 0 : 1, known);
  const scc = fold?.length === 3 ? known.get(Operand.scc) : 0;
  if (scc < 0 && a >= 0 && b >= 0) {
    const results = [fold!(a, b, 0), fold!(a, b, 1)];
    known.setChoices(
      inst.dst,
      results.map((result) => result >>> 0),
    );
    known.set(Operand.scc, carryOf(results[0]!) === carryOf(results[1]!) ? carryOf(results[0]!) : UNKNOWN);
    return true;
  }
  const exact = fold !== undefined && a >= 0 && b >= 0 && scc >= 0 ? fold(a, b, scc) : undefined;
  const choices = exact === undefined && inst.name === "s_and_b32" ? subsetsOf(Math.max(a, b)) : undefined;
  if (choices !== undefined) known.setChoices(inst.dst, choices);
  else known.set(inst.dst, exact === undefined ? resultBound(inst.name, a, b) : exact >>> 0);
  known.set(Operand.scc, carrying && exact !== undefined ? carryOf(exact) : UNKNOWN);
  return true;
}

const carryOf = (exact: number): number => Number(exact !== exact >>> 0);

/** In a jump too far for a branch, ACO keeps SCC in the lowest bit of the address, and then clears that. */
function evaluateBitSet(inst: Instruction, known: Known): boolean {
  const sets = inst.name === "s_bitset1_b32";
  if ((!sets && inst.name !== "s_bitset0_b32") || inst.dst >= Operand.null) return false;
  const [choices, index] = [known.choicesOf(inst.dst), sourceValue(inst, 0, known)];
  if (choices === undefined || index < 0) return false;
  known.setChoices(
    inst.dst,
    choices.map((word) => (sets ? word | (1 << index) : word & ~(1 << index)) >>> 0),
  );
  return true;
}

function evaluateWideShift(inst: Instruction, known: Known): boolean {
  if (inst.name !== "s_lshl_b64" || inst.dst >= Operand.null) return false;
  const [low, high] = [wordOf(inst, inst.src0, 0, known), wordOf(inst, inst.src0, 1, known)];
  const count = sourceValue(inst, 1, known);
  if (low < 0 || high < 0 || count < 0) return false;
  const shifted = ((BigInt(high) << 32n) | BigInt(low)) << BigInt(count & 63);
  for (const half of [0, 1]) known.set(inst.dst + half, Number(BigInt.asUintN(32, shifted >> BigInt(32 * half))));
  known.forget(Operand.scc);
  return true;
}

/** What is left by a constant mask that has gaps, such as one that both bounds an index and keeps it scaled. */
function subsetsOf(mask: Value): number[] | undefined {
  if (mask < 0 || (mask & (mask + 1)) === 0) return undefined;
  const subsets = [0];
  for (let subset = mask; subset !== 0; subset = ((subset - 1) & mask) >>> 0) {
    if (subsets.push(subset) > BUDGETS.jumpChoices) return undefined;
  }
  return subsets;
}

/** The instructions that bring the index of a jump table into range. */
function resultBound(name: string, a: Value, b: Value): Value {
  if (name === "s_min_u32" || name === "s_and_b32") return atMost(Math.min(boundOf(a), boundOf(b)));
  if (name === "s_min_i32" && Math.max(boundOf(a), boundOf(b)) <= LARGEST_SIGNED) return resultBound("s_min_u32", a, b);
  if (name === "s_max_i32" && Math.min(boundOf(a), boundOf(b)) <= LARGEST_SIGNED) {
    return atMost(Math.min(Math.max(boundOf(a), boundOf(b)), LARGEST_SIGNED));
  }
  if (name === "s_lshr_b32" && b >= 0) return atMost(boundOf(a) >>> b);
  if (name === "s_bfe_u32" && b >= 0) return atMost(2 ** Math.min((b >>> 16) & 0x7f, 32) - 1);
  return UNKNOWN;
}

function evaluateLoad(inst: Instruction, known: Known, { decoder, codeAddress }: CodeSpace): void {
  const { data, base, offset, scalarOffset } = scalarMemoryFields(inst);
  const address = known.address(base);
  const variable = known.get(scalarOffset);
  const start = address === undefined || variable < 0 ? undefined : address + offset + variable - codeAddress;
  for (let index = 0; index < OPERAND_DWORDS[inst.opcode.results[0]!]; index++) {
    known.set(
      data + index,
      (start === undefined ? undefined : decoder.word(start - (start & 3) + index * 4)) ?? UNKNOWN,
    );
  }
}

/** The lane that a `v_readlane` or `v_writelane` names outright. */
export function constantLane(inst: Instruction, waveSize: number): number | undefined {
  const { src1 } = inst;
  if (isVgpr(src1) || src1 < Operand.zero || src1 > Operand.sixtyFour) return undefined;
  return (src1 - Operand.zero) % waveSize;
}
