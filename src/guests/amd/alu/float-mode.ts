/** The MODE register, which starts as PGM_RSRC1 says. */

import { settableModes } from "../../../host/float-controls.js";
import { type ByWidth, byWidth, type FloatWidth, type RoundingMode } from "../../../ir/float-modes.js";
import type { Inst } from "../../../ir/inst.js";
import { Rounding } from "../../../ir/ops/guest-float.js";
import { bit, bits } from "../isa/instruction.js";
import { constantOf } from "../lift/arithmetic.js";
import type { Lifter } from "../lift/lifter.js";
import { MODE } from "../lift/scalar-registers.js";

/** What shader compilers choose: round to nearest, flush f32 denormals, keep the others, and clamp NaN to 0. */
const USUAL_RSRC1 = 0x002c0000;

const DX10_CLAMP = 21;
const IEEE_MODE = 23;

/** Bits 0 to 3 are the rounding of f32 and of the other floats, 4 to 7 their denormals, 8 and 9 the two flags. */
export function initialMode({ state }: Lifter): number {
  const rsrc1 = state.rsrc1 ?? USUAL_RSRC1;
  return bits(rsrc1, 12, 8) | (bits(rsrc1, DX10_CLAMP, 1) << 8) | (bits(rsrc1, IEEE_MODE, 1) << 9);
}

const roundingField = (width: number): number => (width === 32 ? 0 : 2);

/**
 * Vulkan can round toward zero, but only for a whole shader. What is rounded in software needs a host that rounds to
 * nearest, and halves are partly computed in f32, so those two widths must agree on who rounds.
 */
export function roundingModes(cx: Lifter): ByWidth<RoundingMode> {
  const { profile } = cx.host;
  const guest = (width: number): number => bits(initialMode(cx), roundingField(width), 2);
  const mayTruncate = !cx.program.setsRounding && profile.features.fusedFma && profile.features.shaderFloat16;
  const modesFor = (widths: readonly number[]): ByWidth<RoundingMode> =>
    byWidth((width) => (widths.includes(width) ? "RoundingModeRTZ" : "RoundingModeRTE"));
  const choices = guest(16) === Rounding.nearest ? [[32]] : [[16, 32, 64], [16, 32], [64]];
  const truncated = choices.find((widths) => {
    if (!mayTruncate || widths.some((width) => guest(width) !== Rounding.towardZero)) return false;
    const { rounding } = settableModes({ denormals: {}, rounding: modesFor(widths) }, profile);
    return widths.every((width) => rounding[width] !== undefined);
  });
  return modesFor(truncated ?? []);
}

/** How results are to be rounded here in software, unless the host's rounding is known to do. */
export function roundingMode(cx: Lifter, width: FloatWidth): Inst | undefined {
  if (cx.fn.floatModes.rounding[width] === "RoundingModeRTZ") return undefined;
  const register = cx.program.setsRounding ? cx.scalars.read(MODE) : initialMode(cx);
  const low = roundingField(width);
  if (typeof register === "number") return bits(register, low, 2) ? cx.b.u32(bits(register, low, 2)) : undefined;
  const mode = cx.b.field(register, low, 2);
  return constantOf(mode) === Rounding.nearest ? undefined : mode;
}

/** The hardware ignores `omod` in IEEE mode, and where results may be denormal. */
export function appliesOmod({ state: { rsrc1 } }: Lifter, isF32: boolean): boolean {
  return rsrc1 === undefined || !(bit(rsrc1, IEEE_MODE) || bit(rsrc1, isF32 ? 17 : 19));
}

export function clampKeepsNan({ state }: Lifter): boolean {
  return !bit(state.rsrc1 ?? USUAL_RSRC1, DX10_CLAMP);
}
