/** The listing of a shader, one instruction a line. */

import { WaveliftError } from "../../support/errors.js";
import { LIMITS, tooMany } from "../../support/limits.js";
import type { ShaderEntry } from "../guest.js";
import { instructionText } from "./disassembler/index.js";
import { transferOf } from "./flow/code-map.js";
import { chipOf, generationOf } from "./generation.js";
import { Decoder } from "./isa/decode.js";
import { Instruction } from "./isa/instruction.js";
import { inferTarget, inferWaveSize } from "./lift/infer.js";
import { readProgram } from "./lift/program.js";
import type { AmdState } from "./state.js";

/** A word that lies among the code but is no instruction. */
interface DataWord {
  offset: number;
  word: number;
}

/** A kernel's listing has what it reaches, callees included. Raw code is listed whole. */
export function disassembleAmd(code: Uint8Array, entry: ShaderEntry<AmdState>): { offset: number; text: string }[] {
  const { state } = entry;
  let items = (state.kernel && reachable(code, entry)) ?? sweep(new Decoder(code, chipOf(state)), entry);
  const instructions = items.filter((item) => item instanceof Instruction);
  const chip = chipOf(state) ?? inferTarget(instructions)?.value ?? "gfx1030";
  if (chip !== (chipOf(state) ?? "gfx1030")) items = sweep(new Decoder(code, chip), entry);
  const waveSize = generationOf(state).fixed?.waveSize ?? state.waveSize ?? inferWaveSize(instructions).value;
  return items.map((item) => ({
    offset: item.offset,
    text:
      item instanceof Instruction
        ? instructionText(item, waveSize, chip)
        : `.long 0x${item.word.toString(16).padStart(8, "0")}`,
  }));
}

/** Nothing for a kernel whose flow cannot be translated, which is when its listing is most wanted. */
function reachable(code: Uint8Array, entry: ShaderEntry<AmdState>): readonly (Instruction | DataWord)[] | undefined {
  try {
    return readProgram(code, entry).instructions;
  } catch (error) {
    if (error instanceof WaveliftError && error.kind === "unsupported") return undefined;
    throw error;
  }
}

/** Decodes straight through. Where nothing falls through or branches to, what does not decode is data. */
function sweep(decoder: Decoder, entry: ShaderEntry<AmdState>): (Instruction | DataWord)[] {
  const items: (Instruction | DataWord)[] = [];
  const targets = new Set([entry.offset]);
  let isReached = true;
  for (let offset = entry.offset; offset < decoder.byteLength; ) {
    if (items.length === LIMITS.instructions) throw tooMany("instructions", offset);
    isReached ||= targets.has(offset);
    if (!isReached && offset + 4 > decoder.byteLength) break;
    const inst: Instruction | undefined = isReached ? decoder.decode(offset) : unreached(decoder, offset, targets);
    if (inst?.name === "s_code_end" && entry.state.kernel) break;
    items.push(inst ?? { offset, word: decoder.word(offset)! });
    offset += inst?.size ?? 4;
    if (inst === undefined || !isReached) continue;
    if (inst.opcode.sources.includes("label")) targets.add(inst.target);
    const transfer = transferOf(inst.opcode);
    isReached = transfer !== "end" && transfer !== "jump" && transfer !== "indirectJump";
  }
  return items;
}

function unreached(decoder: Decoder, offset: number, targets: ReadonlySet<number>): Instruction | undefined {
  try {
    const inst = decoder.tryDecode(offset);
    for (let inner = offset + 4; inner < (inst?.end ?? 0); inner += 4) {
      if (targets.has(inner)) return undefined;
    }
    return inst;
  } catch (error) {
    if (error instanceof WaveliftError) return undefined;
    throw error;
  }
}
