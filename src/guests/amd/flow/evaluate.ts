/** Constant propagation through the scalar instructions with which compilers build code and stack addresses. */

import { LIMITS } from "../../../support/limits.js";
import { times } from "../../../support/lists.js";
import { scalarMemoryFields } from "../isa/fields.js";
import type { Instruction } from "../isa/instruction.js";
import { byOpcode, OPERAND_DWORDS } from "../isa/opcode.js";
import { isVgpr, Operand } from "../isa/operands.js";
import { writtenRegisters } from "../isa/writes.js";
import type { CodeSpace } from "./code-space.js";
import {
  applied,
  compared,
  constant,
  constantOf,
  either,
  type Fact,
  LARGEST_SIGNED,
  type Operands,
  oneOf,
  operationOf,
  outcomes,
  UNKNOWN,
} from "./facts.js";
import type { Check, Known } from "./known.js";

const isLoad = byOpcode(({ name }) => /^s_(buffer_)?load_dword/.test(name));
const isCompare = byOpcode(({ name }) => /^[sv]_cmpk?_.._[iu]32$/.test(name));
const operationFor = byOpcode(({ name }) => operationOf(name));
const takesCarry = byOpcode(({ name }) => /^s_(addc|subb)_/.test(name));
const givesCarry = byOpcode(({ name }) => /^s_(addc?|subb?|lshl\d_add)_u32$/.test(name));
const keepsScc = byOpcode(({ name }) => /^s_(c?mov|getpc|mul|cselect)/.test(name));
const ZERO = constant(0);

/** Of a scalar ALU instruction's source. */
export function sourceFact(inst: Instruction, index: number, known: Known): Fact {
  if (inst.encoding === "SOPK" && index === inst.opcode.sources.indexOf("imm")) return constant(inst.simm16);
  if (index >= inst.opcode.sources.length) return ZERO;
  return inst.source(index) === Operand.literal ? constant(inst.literal) : known.get(inst.source(index));
}

/** Moves `known` past one instruction. */
export function evaluate(inst: Instruction, known: Known, space: CodeSpace): void {
  const checks = checksBy(inst, known);
  known.bounds?.step(inst, known);
  evaluateResults(inst, known, space);
  known.addChecks(checks);
}

/** A vector compare of scalars comes out the same in every lane, so a branch on VCC is a range check too. */
function checksBy(inst: Instruction, known: Known): Check[] {
  if (!isCompare(inst.opcode)) {
    if (inst.dst !== Operand.vccLo || !/^s_and_b/.test(inst.name)) return [];
    const keepsVcc = [Operand.vccLo, Operand.execLo].every((mask) => mask === inst.src0 || mask === inst.src1);
    return keepsVcc ? known.checksOf(Operand.vccLo) : [];
  }
  const flag = inst.name.startsWith("s") ? Operand.scc : inst.dst;
  if (flag !== Operand.scc && (flag !== Operand.vccLo || !known.bounds || inst.extension !== "none")) return [];
  const isShort = inst.encoding === "SOPK";
  const operands = [inst.src0, isShort ? Operand.literal : inst.src1];
  if (operands.some((operand) => isVgpr(operand) || (flag !== Operand.scc && operand >> 1 === flag >> 1))) return [];
  const second = isShort
    ? constant(inst.name.endsWith("u32") ? inst.simm16 & 0xffff : inst.simm16)
    : sourceFact(inst, 1, known);
  const [ifClear, ifSet] = [false, true].map((holds) => compared(inst.name, holds, sourceFact(inst, 0, known), second));
  return operands
    .map((operand, side) => ({ flag, operand, ifClear: ifClear![side]!, ifSet: ifSet![side]! }))
    .filter(({ operand }) => operand < Operand.null);
}

function evaluateResults(inst: Instruction, known: Known, space: CodeSpace): void {
  const isScalarAlu =
    inst.encoding === "SOP1" || inst.encoding === "SOP2" || inst.encoding === "SOPK" || inst.encoding === "SOPC";
  // EXEC is also written by instructions that do not name it, so nothing is ever known of it.
  if (isScalarAlu && inst.dst < Operand.null) {
    if (evaluateMove(inst, known, space) || evaluateArithmetic(inst, known) || evaluateBits(inst, known)) return;
  } else if (inst.encoding === "SMEM" && isLoad(inst.opcode)) {
    evaluateLoad(inst, known, space);
    return;
  } else if (known.bounds && inst.dst < Operand.null && /^v_read(first)?lane_b32$/.test(inst.name)) {
    // The lane may be one that is off. A jump among several targets is checked, in case it is.
    const fact = known.bounds.source(inst, 0, known);
    known.set(inst.dst, inst.name === "v_readlane_b32" && constantOf(fact) !== undefined ? UNKNOWN : fact);
    return;
  }
  if (isScalarAlu && !keepsScc(inst.opcode)) known.forget(Operand.scc);
  for (const { first, count } of writtenRegisters(inst, space.waveSize)) {
    for (let index = 0; index < count; index++) known.forget(first + index);
  }
}

function evaluateMove(inst: Instruction, known: Known, space: CodeSpace): boolean {
  switch (inst.name) {
    case "s_movk_i32":
      known.set(inst.dst, sourceFact(inst, 0, known));
      return true;
    case "s_mov_b32":
    case "s_mov_b64":
      choose(inst, known, inst.src0, inst.src0);
      return true;
    case "s_cmov_b32":
    case "s_cmov_b64":
      choose(inst, known, inst.src0, inst.dst);
      return true;
    case "s_cselect_b32":
    case "s_cselect_b64":
      choose(inst, known, inst.src0, inst.src1);
      return true;
    case "s_getpc_b64":
    case "s_swappc_b64":
    case "s_call_b64":
      for (const [half, fact] of space.programCounter(inst.end).entries()) known.set(inst.dst + half, fact);
      return true;
    default:
      return false;
  }
}

/** After a compare of its operands, a select is a clamp. */
function choose(inst: Instruction, known: Known, ifSet: number, ifClear: number): void {
  const scc = known.get(Operand.scc);
  const isSet = scc.reads.length === 0 && scc.isRelative === false ? constantOf(scc) : undefined;
  // Pairs are aligned, so writing the low word changes no high one.
  for (let half = 0; half < OPERAND_DWORDS[inst.opcode.results[0]!]; half++) {
    const word = (operand: number, holds: boolean): Fact =>
      (operand < Operand.null ? known.given(Operand.scc, holds, operand + half) : undefined) ??
      wordOf(inst, operand, half, known);
    if (ifSet === ifClear) known.set(inst.dst + half, wordOf(inst, ifSet, half, known));
    else if (isSet === undefined) known.set(inst.dst + half, either(word(ifSet, true), word(ifClear, false)));
    else known.set(inst.dst + half, word(isSet ? ifSet : ifClear, isSet === 1));
  }
}

function wordOf(inst: Instruction, operand: number, half: number, known: Known): Fact {
  if (operand < Operand.null) return known.get(operand + half);
  const low = operand === Operand.literal ? constant(inst.literal) : known.get(operand);
  // Whether a negative constant is sign-extended depends on its kind.
  return half === 0 ? low : low.bound <= LARGEST_SIGNED ? ZERO : UNKNOWN;
}

function evaluateArithmetic(inst: Instruction, known: Known): boolean {
  const operation = operationFor(inst.opcode);
  if (operation === undefined) return false;
  const operands = operandsOf(inst, known);
  // Listing all that each word can be takes time, so at first only an unknown carry is tried both ways.
  const limit = known.bounds ? LIMITS.jumpTableEntries : takesCarry(inst.opcode) ? 2 : 1;
  const carries =
    givesCarry(inst.opcode) && outcomes(operation, operands, limit)?.map((sum) => Number(sum !== sum >>> 0));
  known.set(inst.dst, applied(operation, operands, limit));
  if (!keepsScc(inst.opcode)) known.set(Operand.scc, carries ? oneOf(carries, operands) : UNKNOWN);
  return true;
}

function operandsOf(inst: Instruction, known: Known): Operands {
  // The two-operand forms of SOPK work on their destination.
  if (inst.encoding === "SOPK") return [known.get(inst.dst), sourceFact(inst, 0, known), ZERO];
  const [a, b] = [sourceFact(inst, 0, known), sourceFact(inst, 1, known)];
  if (inst.name === "s_bfe_u32") {
    const field = constantOf(b);
    return [a, b, field === undefined ? UNKNOWN : constant((field >>> 16) & 0x7f, [b])];
  }
  const scc = known.get(Operand.scc);
  return [a, b, takesCarry(inst.opcode) ? (scc.choices ? scc : oneOf([0, 1], [])) : ZERO];
}

function evaluateBits(inst: Instruction, known: Known): boolean {
  if (inst.name === "s_lshl_b64") return evaluateWideShift(inst, known);
  // In a jump too far for a branch, ACO keeps SCC in the lowest bit of the address, and then clears that.
  const sets = inst.name === "s_bitset1_b32";
  if (!sets && inst.name !== "s_bitset0_b32") return false;
  const fold = (word: number, index: number): number => (sets ? word | (1 << index) : word & ~(1 << index));
  known.set(inst.dst, applied({ fold }, [known.get(inst.dst), sourceFact(inst, 0, known), ZERO]));
  return true;
}

function evaluateWideShift(inst: Instruction, known: Known): boolean {
  const from = [wordOf(inst, inst.src0, 0, known), wordOf(inst, inst.src0, 1, known), sourceFact(inst, 1, known)];
  const [low, high, count] = from.map(constantOf);
  if (low === undefined || high === undefined || count === undefined) return false;
  const shifted = ((BigInt(high) << 32n) | BigInt(low)) << BigInt(count & 63);
  for (const half of [0, 1]) {
    known.set(inst.dst + half, constant(Number(BigInt.asUintN(32, shifted >> BigInt(32 * half))), from));
  }
  known.forget(Operand.scc);
  return true;
}

function evaluateLoad(inst: Instruction, known: Known, space: CodeSpace): void {
  const { data, base, offset, scalarOffset } = scalarMemoryFields(inst);
  const [low, high, index] = [known.get(base), known.get(base + 1), known.get(scalarOffset)];
  const words = times(OPERAND_DWORDS[inst.opcode.results[0]!], (word) =>
    space.load(low, high, index, offset + 4 * word),
  );
  for (const [word, fact] of words.entries()) known.set(data + word, fact);
}

/** The lane that a `v_readlane` or `v_writelane` names outright. */
export function constantLane(inst: Instruction, waveSize: number): number | undefined {
  const { src1 } = inst;
  if (isVgpr(src1) || src1 < Operand.zero || src1 > Operand.sixtyFour) return undefined;
  return (src1 - Operand.zero) % waveSize;
}
