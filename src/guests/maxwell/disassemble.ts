/** The listing of a shader. It reads straight through, so it also shows code whose flow cannot be recovered. */
import { LIMITS, tooMany } from "../../support/limits.js";
import type { ShaderEntry } from "../guest.js";
import { isConditional, transferOf } from "./flow/transfers.js";
import { HEADER_BYTES } from "./header.js";
import { formatInstruction } from "./isa/format.js";
import { INSTRUCTION_BYTES, type Instruction } from "./isa/instruction.js";
import { Program, wordText } from "./program.js";
import { findHeader } from "./shader.js";
import type { MaxwellState } from "./state.js";

/**
 * Nothing marks the end of Mesa's code. It is where the flow cannot go on and no earlier instruction names a later
 * place. After an indirect jump any place may be named, and the end is NVIDIA's branch to itself.
 */
export function disassembleMaxwell(
  code: Uint8Array,
  entry: ShaderEntry<MaxwellState>,
): { offset: number; text: string }[] {
  const header = findHeader(code, entry.offset, entry.state, []);
  const program = new Program(code, entry.offset + (header ? HEADER_BYTES : 0), entry.state);
  const view = new DataView(code.buffer, code.byteOffset, code.length);
  const lines: { offset: number; text: string }[] = [];
  let furthest = 0;
  for (
    let at = program.align(program.start);
    at + INSTRUCTION_BYTES <= code.length;
    at = program.align(at + INSTRUCTION_BYTES)
  ) {
    if (lines.length === LIMITS.instructions) throw tooMany("instructions", at);
    const instruction = program.peek(at);
    const word = wordText(view, at);
    const isPadding = /^0+$/.test(word) && (at > furthest || furthest === code.length);
    if (isPadding) break;
    lines.push({ offset: at, text: instruction ? formatInstruction(instruction) : `.word 0x${word}` });
    if (!instruction) continue;
    const target = targetOf(program, instruction);
    const action = transferOf(instruction)?.action;
    furthest = Math.max(furthest, action === "table" ? code.length : (target ?? 0));
    const stops = action !== undefined && action !== "push" && action !== "call" && !isConditional(instruction);
    if (stops && (furthest <= at || (target === at && furthest === code.length))) break;
  }
  return lines;
}

function targetOf(program: Program, { offset, operands: [first] }: Instruction): number | undefined {
  return first?.kind === "target" ? program.align(offset + INSTRUCTION_BYTES + first.value) : undefined;
}
