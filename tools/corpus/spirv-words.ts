/** Edits and counts a SPIR-V module's instructions as bare words, without the compiler's own reader. */

import { LoopControl, SpvOp } from "../../src/spirv-binary/enums.js";
import { bytesOf, concatBytes, wordsOf } from "../../src/support/bytes.js";

const HEADER_WORDS = 5;

export function instructionsOf(module: Uint32Array): Uint32Array[] {
  const instructions: Uint32Array[] = [];
  for (let at = HEADER_WORDS; at < module.length; at += module[at]! >>> 16) {
    instructions.push(module.subarray(at, at + (module[at]! >>> 16)));
  }
  return instructions;
}

export const opcodeOf = (instruction: ArrayLike<number>): number => instruction[0]! & 0xffff;

/** The module's header with other instructions. */
export function withInstructions(module: Uint32Array, instructions: readonly Uint32Array[]): Uint32Array {
  return wordsOf(concatBytes([module.subarray(0, HEADER_WORDS), ...instructions].map(bytesOf)));
}

export function eraseMerges(module: Uint32Array): Uint32Array {
  const merges: number[] = [SpvOp.SelectionMerge, SpvOp.LoopMerge];
  return withInstructions(
    module,
    instructionsOf(module).filter((each) => !merges.includes(opcodeOf(each))),
  );
}

/** Changes a hint, and no meaning. lavapipe takes minutes over a nest of loops that it has unrolled. */
export function withRolledLoops(module: Uint32Array): Uint32Array {
  const copy = module.slice();
  for (const each of instructionsOf(copy)) {
    if (opcodeOf(each) === SpvOp.LoopMerge) each[3] = (each[3]! & ~LoopControl.Unroll) | LoopControl.DontUnroll;
  }
  return copy;
}

export function opcodeCounts(module: Uint32Array): Map<number, number> {
  const counts = new Map<number, number>();
  for (const opcode of instructionsOf(module).map(opcodeOf)) counts.set(opcode, (counts.get(opcode) ?? 0) + 1);
  return counts;
}
