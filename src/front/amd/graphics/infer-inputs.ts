/** Guesses SPI_PS_INPUT_ADDR from how the code uses the VGPRs that it finds filled. */

import { exportFields } from "../isa/fields.js";
import type { Instruction } from "../isa/instruction.js";
import { vgpr } from "../isa/operands.js";
import type { Lifter } from "../lift/lifter.js";
import { readersOf, sourceIndex, writerOf } from "./register-uses.js";

/** Bits of SPI_PS_INPUT_ENA and _ADDR. The pairs of barycentrics are numbered as `Barycentrics`. */
export const PsInput = {
  perspectiveCenter: 1,
  perspectiveCentroid: 2,
  pullModel: 3,
  linearCenter: 5,
  linearCentroid: 6,
  lineStipple: 7,
  x: 8,
  y: 9,
  z: 10,
  w: 11,
  frontFace: 12,
  ancillary: 13,
  coverage: 14,
  fixedPosition: 15,
} as const;

/** The VGPRs that each input takes. */
export const INPUT_REGISTERS = [2, 2, 2, 3, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1] as const;

/** By how many pairs there are. The hardware wants at least one. */
const USUAL_PAIRS = [
  [PsInput.perspectiveCenter],
  [PsInput.perspectiveCenter, PsInput.linearCenter],
  [PsInput.perspectiveCenter, PsInput.perspectiveCentroid, PsInput.linearCenter],
  [PsInput.perspectiveCenter, PsInput.perspectiveCentroid, PsInput.linearCenter, PsInput.linearCentroid],
] as const;

const MOST_INPUT_REGISTERS = 16;

type Kind = "barycentric" | "w" | "position" | "frontFace" | "ancillary" | "coverage" | "unread";

function kindOf(cx: Lifter, register: number): Kind {
  const readers = readersOf(cx, register);
  const some = (pattern: RegExp) => readers.some(({ name }) => pattern.test(name));
  if (some(/^v_interp/)) return "barycentric";
  if (readers.length === 0) return isExportedAsItIs(cx, register) ? "position" : "unread";
  if (readers.every(({ name }) => name === "v_rcp_f32")) return "w";
  if (readers.every(({ name }) => name.startsWith("v_cmp")) && some(/_[iu]32$/)) return "frontFace";
  if (some(/^v_bfe_u32/)) return "ancillary";
  const readsFloat = (inst: Instruction) => inst.opcode.sources[sourceIndex(inst, register)] === "f32";
  return readers.some(readsFloat) || some(/^v_(mov|cndmask)/) ? "position" : "coverage";
}

function isExportedAsItIs(cx: Lifter, register: number): boolean {
  return cx.program.instructions.some((inst) => {
    if (inst.encoding !== "EXP") return false;
    const { sources, enabled } = exportFields(inst);
    return (
      sources.some((source, index) => source === register && (enabled >> index) & 1) && !writerOf(cx, register, inst)
    );
  });
}

export function guessInputs(cx: Lifter): number {
  const kinds = Array.from({ length: MOST_INPUT_REGISTERS }, (_, index) => kindOf(cx, vgpr(index)));
  const pairs = Math.min(Math.max(Math.ceil((kinds.lastIndexOf("barycentric") + 1) / 2), 1), USUAL_PAIRS.length);
  const inputs: number[] = [...USUAL_PAIRS[pairs - 1]!];
  let next: number = PsInput.x;
  for (const kind of kinds.slice(2 * pairs)) {
    if (kind === "unread" || kind === "barycentric") break;
    next = kind === "position" ? next : Math.max(next, PsInput[kind]);
    if (next > PsInput.fixedPosition) break;
    inputs.push(next++);
  }
  const value = inputs.reduce((all, input) => all | (1 << input), 0);
  const reason = `the code reads ${pairs} pair${pairs > 1 ? "s" : ""} of barycentrics, then ${inputs.length - pairs} other inputs`;
  cx.assume({ field: "psInputAddr", value, reason });
  return value;
}
