/** Tells bare GCN code from RDNA2's. Both end in the same `s_endpgm`, and share most of their opcodes. */

import { wordsOf } from "../../../support/bytes.js";
import { badUsage, WaveliftError } from "../../../support/errors.js";
import type { BareFile, LookAlike } from "../../guest.js";
import { CodeMap, transferOf } from "../flow/code-map.js";
import { GCN, RDNA2 } from "../generation.js";
import { Decoder } from "../isa/decode.js";
import { S_CODE_END } from "../isa/encodings.js";
import { bufferFields, ExportTarget, exportFields } from "../isa/fields.js";
import { bits, type Instruction } from "../isa/instruction.js";
import { type Chip, Trait } from "../isa/opcode.js";
import { Operand, vgpr } from "../isa/operands.js";
import { writesRegister, writtenRegisters } from "../isa/writes.js";
import { readBeforeWritten } from "../lift/entry-uses.js";
import { exportsPrimitive } from "../lift/user-data.js";
import type { AmdState } from "../state.js";
import { TOKEN } from "./ps4.js";

/** The top six bits of scalar loads and VOP3, which each generation has where the other has nothing. */
const [GCN_TOPS, RDNA2_TOPS] = [
  [0x30, 0x31, 0x34],
  [0x35, 0x3d],
];
/** VOP2's numbers 44 and 45 are one word on GCN, and two on RDNA2. */
const DIFFER_IN_LENGTH = 22;

const gcn = (reason: string): LookAlike => ({ isa: GCN.name, reason });
const BY_ENCODINGS = gcn("the code has encodings that only GCN has");

/** Undefined for RDNA2. */
export function tellGenerations(code: Uint8Array, file: BareFile): LookAlike | undefined {
  const top = firstTellingWord(code);
  if (top !== undefined) return GCN_TOPS.includes(top) ? BY_ENCODINGS : undefined;
  const [older, newer] = [read(code, "gfx700"), read(code, "gfx1030")];
  const words = wordsOf(code);
  const hint = words[0] === TOKEN ? gcn("the code starts with the PS4's token") : undefined;
  const named = file.named?.isa === GCN.name ? file.named : undefined;
  if (!older.holds || !newer.holds) {
    const getsFurther = older.code.some(({ word0 }) => GCN_TOPS.includes(word0 >>> 26));
    const isOlder = older.holds || (!newer.holds && (named || hint || getsFurther));
    return isOlder ? BY_ENCODINGS : undefined;
  }
  if (
    words.includes(S_CODE_END) ||
    leavesLdsLimit(older.code) ||
    scalesByFloat(older.code) ||
    file.named?.isa === RDNA2.name ||
    onlyRdna2Has(file.state, newer.code)
  )
    return undefined;
  const { fetchShader, vertexInputs, instanceStepRates, usageSlots } = file.state as AmdState;
  const stated = (fetchShader ?? vertexInputs ?? instanceStepRates ?? usageSlots) && gcn("only GCN has such a state");
  if (named ?? hint ?? stated) return named ?? hint ?? stated;
  // The PS4 Pro's code has its token too.
  if (older.code.some(({ opcode }) => opcode.traits & Trait.pro) || meansTheSame(older.code, newer.code))
    return undefined;
  throw badUsage("this code reads as GCN (PS4) and as RDNA2 (PS5), and means something else to each", {
    advice: 'Say which it is with --isa gcn or --isa rdna2, or with "isa" in its state.',
  });
}

/** Nearly every shader has one of them among its first instructions. */
function firstTellingWord(code: Uint8Array): number | undefined {
  const decoder = new Decoder(code);
  for (let offset = 0; offset + 20 <= code.length; ) {
    const top = decoder.word(offset)! >>> 26;
    if (GCN_TOPS.includes(top) || RDNA2_TOPS.includes(top)) return top;
    const inst = top === DIFFER_IN_LENGTH ? undefined : decoder.tryDecode(offset);
    if (inst === undefined || (transferOf(inst.opcode) ?? "branch") !== "branch") return undefined;
    offset = inst.end;
  }
  return undefined;
}

/** All that a chip would reach, taking each call to return. */
function read(bytes: Uint8Array, chip: Chip): { code: Instruction[]; holds: boolean } {
  const map = new CodeMap(new Decoder(bytes, chip), false);
  try {
    map.explore(0);
    for (const inst of map.instructions) if (/call/i.test(transferOf(inst.opcode) ?? "")) map.explore(inst.end, inst);
    return { code: map.instructions, holds: true };
  } catch (error) {
    if (error instanceof WaveliftError) return { code: map.instructions, holds: false };
    throw error;
  }
}

/** On GCN, M0 starts undefined and bounds every access to LDS. */
function leavesLdsLimit(code: readonly Instruction[]): boolean {
  const usesLds = code.some(
    ({ encoding, opcode }) => encoding === "DS" && opcode.sources[0] === "addr" && !opcode.name.includes("swizzle"),
  );
  return usesLds && !code.some((inst) => writesRegister(inst, Operand.m0, 64));
}

/** GCN reads RDNA2's `v_fmac_f32` as `v_ldexp_f32`, whose exponent no float instruction makes. */
function scalesByFloat(code: readonly Instruction[]): boolean {
  const floats = new Set<number>();
  return code.some((inst) => {
    if (inst.name === "v_ldexp_f32" && floats.has(inst.src1)) return true;
    for (const { first, count } of writtenRegisters(inst, 64)) {
      for (let index = 0; index < count; index++) floats.delete(first + index);
      if (inst.opcode.results[0] === "f32") floats.add(first);
    }
    return false;
  });
}

/** In the state, or as a primitive shader. The top of a buffer's descriptor has RESOURCE_LEVEL and a range check. */
function onlyRdna2Has(state: AmdState, code: readonly Instruction[]): boolean {
  const { waveSize, target, rsrc1 = 0, rsrc3, ngg, userData = [] } = state;
  const tops = code
    .filter(({ encoding }) => /^M.BUF/.test(encoding))
    .map((inst) => bits(userData[bufferFields(inst).descriptor + 3] ?? 0, 24, 8));
  const hasWorkgroupMode = state.stage === "compute" && bits(rsrc1, 29, 3) !== 0;
  const inState = waveSize === 32 || target !== undefined || rsrc3 !== undefined || ngg || hasWorkgroupMode;
  return inState || tops.some((top) => top === 0x31 || top === 0x11) || code.some(exportsPrimitive);
}

/** Then it does not matter which it is. */
function meansTheSame(older: readonly Instruction[], newer: readonly Instruction[]): boolean {
  const targets = older.filter(({ encoding }) => encoding === "EXP").map((inst) => exportFields(inst).target);
  const read = readBeforeWritten(older);
  if (targets.includes(ExportTarget.position) && (read.has(vgpr(1)) || read.has(vgpr(2)))) return false;
  return older.every((inst, index) => {
    if (inst.name !== newer[index]?.name || /cmpx|v_cvt_f.*16|sin|cos|pc_b64/.test(inst.name)) return false;
    if (inst.encoding !== "EXP") return /^(SOP|VOP|VINTRP)/.test(inst.encoding);
    const { target, enabled } = exportFields(inst);
    return target < ExportTarget.position ? enabled !== 9 : target !== ExportTarget.position + 1;
  });
}
