/**
 * Finds the targets of a jump through a table, by running its block once for each index.
 *
 *   s_min_u32 s2, s2, 3        the index is at most 3, by this or by a compare and branch before the block
 *   s_lshl_b32 s2, s2, 3
 *   s_load_dwordx2 s[4:5], s[0:1], s2
 *   s_setpc_b64 s[4:5]         →  the four addresses in the table
 */

import { pastLimit } from "../../../errors.js";
import { LIMITS } from "../../../limits.js";
import { scalarMemoryFields } from "../isa/fields.js";
import type { Instruction } from "../isa/instruction.js";
import { Operand } from "../isa/operands.js";
import { writtenRegisters } from "../isa/writes.js";
import { type CodeSpace, evaluate, sourceValue } from "./evaluate.js";
import { atMost, boundOf, type Known, UNKNOWN } from "./known.js";

const RANGE_CHECK = /^s_cmpk?_(lt|le|gt|ge)_u32$/;
const KEEPS_SCC = /^s_(c?mov|getpc|mul|cselect)/;

/** The addresses that `jump` can reach after `body`, which begins with `entry` known. */
export function tableTargets(
  body: readonly Instruction[],
  jump: Instruction,
  entry: Known,
  space: CodeSpace,
): number[] | undefined {
  const known = entry.copy();
  for (const [position, inst] of body.entries()) {
    const sources = inst.encoding === "SMEM" ? [scalarMemoryFields(inst).scalarOffset] : [inst.src0, inst.src1];
    for (const index of sources) {
      if (known.get(index) >= 0 || known.get(index) === UNKNOWN) continue;
      const targets = tryIndex(index, body.slice(position), jump, known, space);
      if (targets !== undefined) return targets;
    }
    evaluate(inst, known, space);
  }
  return undefined;
}

function tryIndex(
  index: number,
  rest: readonly Instruction[],
  jump: Instruction,
  known: Known,
  space: CodeSpace,
): number[] | undefined {
  const targets = new Set<number>();
  for (let value = 0; value <= boundOf(known.get(index)); value++) {
    if (value === LIMITS.jumpTableEntries) {
      throw pastLimit(`the jump table has more than ${LIMITS.jumpTableEntries} entries`, {
        offset: jump.offset,
        instruction: jump.name,
        advice: "Check that the dump holds the range check of its index.",
      });
    }
    const trial = known.copy();
    trial.set(index, value);
    for (const inst of rest) evaluate(inst, trial, space);
    const target = trial.address(jump.src0);
    if (target === undefined) return undefined;
    targets.add(target);
  }
  return [...targets];
}

/** Adds to `known`, which holds at the end of `body`, the bound that a range check gives where SCC is `scc`. */
export function boundByCheck(body: readonly Instruction[], scc: boolean, known: Known, waveSize: number): void {
  const position = body.findLastIndex((inst) => inst.encoding.startsWith("SOP") && !KEEPS_SCC.test(inst.name));
  const check = body[position];
  const condition = check && RANGE_CHECK.exec(check.name)?.[1];
  if (!check || !condition || scc !== condition.startsWith("l") || check.src0 >= Operand.null) return;
  const limit = check.encoding === "SOPK" ? check.simm16 & 0xffff : sourceValue(check, 1, known);
  const bound = condition === "lt" || condition === "ge" ? limit - 1 : limit;
  const overwritten = body
    .slice(position + 1)
    .flatMap((inst) => writtenRegisters(inst, waveSize))
    .some(({ first, count }) => [check.src0, check.src1].some((read) => read >= first && read < first + count));
  if (!overwritten && bound >= 0 && known.get(check.src0) < 0) {
    known.set(check.src0, atMost(Math.min(bound, boundOf(known.get(check.src0)))));
  }
}
