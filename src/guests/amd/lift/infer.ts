/** Guesses, from the code alone, the state that nobody gave. */

import { ASSUMED, type Assumption, assumption } from "../../../host/assumptions.js";
import { byteTable } from "../../../support/tables.js";
import type { Stage } from "../../state.js";
import { AMD_ASSUMED } from "../assumptions.js";
import { userSgprsIn } from "../containers/ps4-slots.js";
import { bufferFields, exportFields, flatFields, imageFields, ldsFields, scalarMemoryFields } from "../isa/fields.js";
import type { Instruction } from "../isa/instruction.js";
import { byOpcode, OPERAND_DWORDS, Trait } from "../isa/opcode.js";
import { LAST_VGPR, Operand, vgpr } from "../isa/operands.js";
import { type RegisterRange, writtenRegisters } from "../isa/writes.js";
import type { AmdState } from "../state.js";

export type Inferred<Value> = Assumption & { value: Value };

const isAlu = byOpcode(({ encoding }) => /^[SV]OP/.test(encoding));

const FIRST_POSITION_EXPORT = 12;
const MOST_USER_SGPRS = 16;
const USUAL_SHARED_BYTES = 32 << 10;

/** Nothing, unless the code has an opcode whose meaning depends on the chip. */
export function inferTarget(code: readonly Instruction[]): Inferred<NonNullable<AmdState["target"]>> | undefined {
  if (!code.some(({ name }) => name === "v_fmac_legacy_f32" || name === "v_fma_legacy_f32")) return undefined;
  const old = code.find(({ name }) => /^v_ma(c|d|dmk|dak)_f32$/.test(name));
  if (old !== undefined) return assumption(AMD_ASSUMED.chip, "gfx1013", `the code has ${old.name}`);
  return assumption(AMD_ASSUMED.chip, "gfx1030", "the code has no opcode that only gfx1013 knows");
}

export function inferStage(code: readonly Instruction[]): Inferred<Stage> {
  const exports = code.filter(({ encoding }) => encoding === "EXP");
  if (exports.some((inst) => exportFields(inst).target >= FIRST_POSITION_EXPORT)) {
    return assumption(ASSUMED.stage, "vertex", "the code exports positions or parameters");
  }
  if (exports.length > 0 || code.some(({ opcode }) => opcode.sources[1] === "attr")) {
    return assumption(ASSUMED.stage, "fragment", "the code interpolates attributes or exports colours");
  }
  return assumption(ASSUMED.stage, "compute", "the code exports nothing");
}

export function inferWaveSize(code: readonly Instruction[]): Inferred<32 | 64> {
  const wide = code.find(takesWideMask);
  if (wide !== undefined) return assumption(AMD_ASSUMED.waveSize, 64, `${wide.name} works on a mask of 64 lanes`);
  const narrow = code.find(takesNarrowMask);
  if (narrow !== undefined) {
    return assumption(AMD_ASSUMED.waveSize, 32, `${narrow.name} works on a mask of 32 lanes`);
  }
  const beside = floatBesideMask(code);
  if (beside !== undefined) {
    return assumption(AMD_ASSUMED.waveSize, 32, `${beside.name} reads a float where a mask of 64 lanes would lie`);
  }
  return assumption(AMD_ASSUMED.waveSize, 64, "nothing in the code shows the size of its masks");
}

/** An instruction that takes for a float the register after a compare's mask, with no write to that in between. */
function floatBesideMask(code: readonly Instruction[]): Instruction | undefined {
  const upperHalves = new Set<number>();
  return code.find((inst) => {
    const { sources, results } = inst.opcode;
    if (sources.some((kind, index) => kind === "f32" && upperHalves.has(inst.source(index)))) return true;
    for (const { first, count } of writtenRegisters(inst, 32)) {
      for (let register = first; register < first + count; register++) upperHalves.delete(register);
    }
    if (results[0] === "mask" && inst.dst < Operand.lastSgpr) upperHalves.add(inst.dst + 1);
    return false;
  });
}

function scalarOperands(inst: Instruction): number[] {
  if (inst.encoding !== "SOP1" && inst.encoding !== "SOP2") return [];
  const sources = inst.opcode.sources.map((_, index) => inst.source(index));
  return inst.opcode.results.length > 0 ? [inst.dst, ...sources] : sources;
}

function takesWideMask(inst: Instruction): boolean {
  const operands = scalarOperands(inst);
  if (!inst.name.endsWith("_b64")) return operands.includes(Operand.execHi);
  return inst.name.includes("exec") || operands.includes(Operand.execLo);
}

function takesNarrowMask(inst: Instruction): boolean {
  if (inst.name.endsWith("exec_b32") || scalarOperands(inst).includes(Operand.execLo)) return true;
  const mask = inst.opcode.results[0] === "mask" ? inst.dst : inst.opcode.results[1] === "mask" ? inst.carryOut : 0;
  return mask % 2 === 1 && mask !== Operand.null;
}

/** The missing fields of a compute shader's state. */
export function inferComputeState(code: readonly Instruction[], state: AmdState): Assumption[] {
  const assumptions: Assumption[] = [];
  if (state.rsrc2 !== undefined && state.workgroupSize !== undefined) return assumptions;
  const { inputs, addresses } = entryRegisters(code, state.waveSize ?? 64);
  const usedDimensions = inputs.has(vgpr(2)) ? 3 : inputs.has(vgpr(1)) ? 2 : 1;
  if (state.workgroupSize === undefined) {
    const value = [
      [state.waveSize ?? 64, 1, 1],
      [8, 8, 1],
      [4, 4, 4],
    ][usedDimensions - 1];
    assumptions.push(assumption(ASSUMED.workgroupSize, value, `the code reads ${usedDimensions} of the local ids`));
  }
  if (state.rsrc2 !== undefined) return assumptions;

  // The workgroup ids come straight after the user data, so they are the last inputs that make up no address.
  const end = Math.max(-1, ...[...inputs].filter((register) => register < MOST_USER_SGPRS + 3)) + 1;
  const stated = state.userData?.length ?? (state.usageSlots && userSgprsIn(state.usageSlots));
  let userCount = stated ?? end;
  while (stated === undefined && end - userCount < usedDimensions) {
    if (!inputs.has(userCount - 1) || addresses.has(userCount - 1)) break;
    userCount--;
  }
  const usesShared = code.some(
    (inst) => inst.encoding === "DS" && !/swizzle|permute/.test(inst.name) && !ldsFields(inst).gds,
  );
  const sharedBytes = state.sharedBytes ?? (usesShared ? USUAL_SHARED_BYTES : 0);
  const value = (Math.min(userCount, 31) << 1) | (7 << 7) | (2 << 11) | (Math.ceil(sharedBytes / 512) << 15);
  const reason = `${userCount} user SGPRs seem to come before the workgroup ids, with ${sharedBytes} bytes of LDS`;
  return [...assumptions, assumption(AMD_ASSUMED.userRegisters, value, reason)];
}

/** The registers that are read before any write, in the order of the code, and those of them that form addresses. */
function entryRegisters(
  code: readonly Instruction[],
  waveSize: number,
): { inputs: Set<number>; addresses: Set<number> } {
  const [inputs, addresses] = [new Set<number>(), new Set<number>()];
  const written = byteTable(LAST_VGPR + 1);
  const addUnwritten = (set: Set<number>, ranges: readonly RegisterRange[]): void => {
    for (const { first, count } of ranges) {
      for (let register = first; register < first + count; register++) {
        if (!written[register]) set.add(register);
      }
    }
  };
  for (const inst of code) {
    addUnwritten(addresses, addressRegisters(inst));
    addUnwritten(inputs, aluSources(inst));
    for (const { first, count } of writtenRegisters(inst, waveSize)) {
      for (let register = first; register < first + count; register++) written[register] = 1;
    }
  }
  for (const register of addresses) inputs.add(register);
  return { inputs, addresses };
}

function aluSources(inst: Instruction): RegisterRange[] {
  if (!isAlu(inst.opcode)) return [];
  return inst.opcode.sources.map((kind, index) => ({ first: inst.source(index), count: OPERAND_DWORDS[kind] }));
}

function addressRegisters(inst: Instruction): RegisterRange[] {
  const { results, sources, traits } = inst.opcode;
  if (results.length + sources.length === 0) return [];
  switch (inst.encoding) {
    case "SMEM":
      return [{ first: scalarMemoryFields(inst).base, count: OPERAND_DWORDS[sources[0] ?? "imm"] }];
    case "MUBUF":
    case "MTBUF":
      return [{ first: bufferFields(inst).descriptor, count: 4 }];
    case "GLOBAL":
      return [{ first: flatFields(inst).scalarAddress, count: 2 }];
    case "MIMG": {
      const { descriptor, sampler, r128 } = imageFields(inst);
      const image = { first: descriptor, count: r128 ? 4 : 8 };
      return traits & Trait.sampler ? [image, { first: sampler, count: 4 }] : [image];
    }
    default:
      return [];
  }
}
