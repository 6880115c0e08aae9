/** Guesses SPI_PS_INPUT_ADDR from how the code uses the VGPRs that it finds filled. */

import { overBudget } from "../../../support/budgets.js";
import { times } from "../../../support/lists.js";
import { AMD_ASSUMED } from "../assumptions.js";
import { exportFields } from "../isa/fields.js";
import type { Instruction } from "../isa/instruction.js";
import { Operand, vgpr } from "../isa/operands.js";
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
  if (reachesInterpolation(cx, readers)) return "barycentric";
  if (readers.length === 0) return isExportedAsItIs(cx, register) ? "position" : "unread";
  if (readers.every(({ name }) => name === "v_rcp_f32")) return "w";
  if (readers.every(({ name }) => name.startsWith("v_cmp")) && some(/_[iu]32$/)) {
    return readers.every(testsForCoverage) ? "coverage" : "frontFace";
  }
  if (some(/^v_bfe_u32/)) return "ancillary";
  const readsFloat = (inst: Instruction) => inst.opcode.sources[sourceIndex(inst, register)] === "f32";
  return readers.some(readsFloat) || some(/^v_(mov|cndmask)/) ? "position" : "coverage";
}

/** The front face is compared with zero, or by its sign. */
function testsForCoverage({ name, src0, src1 }: Instruction): boolean {
  return /_(eq|ne)_/.test(name) && src0 !== Operand.zero && src1 !== Operand.zero;
}

/** Compilers copy barycentrics, choose between two pairs, and move them by an offset. */
function reachesInterpolation(cx: Lifter, readers: readonly Instruction[], depth = 1): boolean {
  if (readers.some(({ name }) => name.startsWith("v_interp"))) return true;
  const passing = readers.filter(({ name }) => /^v_(mov|cndmask|fma|mac|mad)/.test(name));
  const next = (inst: Instruction) => readersOf(cx, inst.dst, cx.program.instructions.indexOf(inst) + 1);
  if (passing.length === 0 || overBudget("barycentricCopyDepth", depth)) return false;
  return passing.some(
    (inst, at) => !overBudget("barycentricCopies", at + 1) && reachesInterpolation(cx, next(inst), depth + 1),
  );
}

/** Where a primitive covers the whole pixel, the code takes the centre for the centroid. */
function choosesCentroid(cx: Lifter): boolean {
  return readersOf(cx, vgpr(2)).some((inst) => inst.name === "v_cndmask_b32" && sourceIndex(inst, vgpr(0)) >= 0);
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
  const kinds = times(MOST_INPUT_REGISTERS, (index) => kindOf(cx, vgpr(index)));
  const pairs = Math.min(Math.max(Math.ceil((kinds.lastIndexOf("barycentric") + 1) / 2), 1), USUAL_PAIRS.length);
  const inputs: number[] = [...USUAL_PAIRS[pairs - 1]!];
  if (pairs === 2 && choosesCentroid(cx)) inputs[1] = PsInput.perspectiveCentroid;
  let next: number = PsInput.x;
  for (const kind of kinds.slice(2 * pairs)) {
    if (kind === "unread" || kind === "barycentric") break;
    next = kind === "position" ? next : Math.max(next, PsInput[kind]);
    if (next > PsInput.fixedPosition) break;
    inputs.push(next++);
  }
  const value = inputs.reduce((all, input) => all | (1 << input), 0);
  const reason = `the code reads ${pairs} pair${pairs > 1 ? "s" : ""} of barycentrics, then ${inputs.length - pairs} other inputs`;
  cx.assume(AMD_ASSUMED.pixelInputs, value, reason);
  return value;
}
