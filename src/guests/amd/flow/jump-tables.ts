/**
 * Finds the targets of a jump through a table, by running its block once for each index.
 *
 *   s_min_u32 s2, s2, 3        the index is at most 3, by this or by a compare and branch before the block
 *   s_lshl_b32 s2, s2, 3
 *   s_load_dwordx2 s[4:5], s[0:1], s2
 *   s_setpc_b64 s[4:5]         →  the four addresses in the table
 */

import { guestAddress } from "../../../host/origins.js";
import { pastLimit, type WaveliftError } from "../../../support/errors.js";
import { LIMITS } from "../../../support/limits.js";
import { scalarMemoryFields } from "../isa/fields.js";
import type { Instruction } from "../isa/instruction.js";
import type { CodeSpace } from "./code-space.js";
import { evaluate } from "./evaluate.js";
import { constant, constantOf, type Fact, UNKNOWN } from "./facts.js";
import type { Known } from "./known.js";

const TOO_LONG = Symbol("too long");

export interface Target {
  readonly address: number;
  /** What it follows from. */
  readonly basis: readonly Fact[];
}

/** Where a jump's register pair is known to hold one of a few addresses, those. */
export function listedTargets(jump: { src0: number }, known: Known, space: CodeSpace): Target[] | undefined {
  const [low, high] = [known.get(jump.src0), known.get(jump.src0 + 1)];
  if (constantOf(high) === undefined) return undefined;
  return low.choices?.map((choice) => {
    const address = guestAddress(choice, high.bound);
    return { address, basis: space.leadsTo(low, high, space.offsetOf(address)) };
  });
}

/** The addresses that `jump` can reach after `body`, which begins with `entry` known, or that there are too many. */
export function tableTargets(
  body: readonly Instruction[],
  jump: Instruction,
  entry: Known,
  space: CodeSpace,
): Target[] | WaveliftError | undefined {
  const known = entry.copy();
  let isTooLong = false;
  for (const [position, inst] of body.entries()) {
    const sources =
      inst.encoding === "SMEM"
        ? [scalarMemoryFields(inst).scalarOffset, scalarMemoryFields(inst).base]
        : [inst.src0, inst.src1];
    for (const index of inst.encoding === "SOPK" ? [inst.dst] : sources) {
      if (constantOf(known.get(index)) !== undefined || known.get(index) === UNKNOWN) continue;
      const targets = tryIndex(index, body.slice(position), jump, known, space);
      if (targets === undefined) continue;
      if (targets !== TOO_LONG) return targets;
      isTooLong = true;
    }
    evaluate(inst, known, space);
  }
  if (!isTooLong) return undefined;
  return pastLimit(`the jump table has more than ${LIMITS.jumpTableEntries} entries`, {
    offset: jump.offset,
    instruction: jump.name,
    advice: "Check that the dump holds the range check of its index.",
  });
}

function tryIndex(
  index: number,
  rest: readonly Instruction[],
  jump: Instruction,
  known: Known,
  space: CodeSpace,
): Target[] | typeof TOO_LONG | undefined {
  const range = known.get(index);
  const count = range.choices?.length ?? range.bound + 1;
  const targets: Target[] = [];
  for (let at = 0; at < count; at++) {
    const trial = known.copy();
    trial.set(index, constant(range.choices?.[at] ?? at, [range]));
    for (const inst of rest) evaluate(inst, trial, space);
    const found = listedTargets(jump, trial, space);
    if (found === undefined) return undefined;
    if (count > LIMITS.jumpTableEntries) return TOO_LONG;
    targets.push(...found);
  }
  return targets;
}
