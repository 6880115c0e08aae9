/** Which SGPRs start with user data. */

import { times } from "../../../support/lists.js";
import type { Stage } from "../../state.js";
import { ExportTarget, exportFields } from "../isa/fields.js";
import { bits, type Instruction } from "../isa/instruction.js";
import type { AmdState } from "../state.js";

/** A primitive shader's user registers start after eight of the system's, of which the first two are a pointer. */
export const NGG_USER_DATA = 8;
const MOST_USER_SGPRS = 32;

export function exportsPrimitive(inst: Instruction): boolean {
  return inst.encoding === "EXP" && exportFields(inst).target === ExportTarget.primitive;
}

/** Where their number is not known, every register that may be one is. */
export function graphicsUserCount({ userData, rsrc2 }: AmdState, first: number): number {
  if (rsrc2 !== undefined) return bits(rsrc2, 1, 5) + 32 * bits(rsrc2, 27, 1);
  return userData ? Math.max(userData.length - first, 0) : MOST_USER_SGPRS;
}

export function userSgprs(state: AmdState, stage: Stage, code: readonly Instruction[]): number[] {
  const first = stage === "vertex" && (state.ngg ?? code.some(exportsPrimitive)) ? NGG_USER_DATA : 0;
  const isCounted = stage === "compute" && state.rsrc2 !== undefined;
  const count = isCounted ? bits(state.rsrc2!, 1, 5) : graphicsUserCount(state, first);
  return [...(first > 0 ? [0, 1] : []), ...times(count, (index) => first + index)];
}
