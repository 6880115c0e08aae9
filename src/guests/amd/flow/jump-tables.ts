/**
 * Finds the targets of a jump through a table, by running its block once for each index.
 *
 *   s_min_u32 s2, s2, 3        the index is at most 3, by this or by a compare and branch before the block
 *   s_lshl_b32 s2, s2, 3
 *   s_load_dwordx2 s[4:5], s[0:1], s2
 *   s_setpc_b64 s[4:5]         →  the four addresses in the table
 */

import { pastLimit } from "../../../support/errors.js";
import { LIMITS } from "../../../support/limits.js";
import { scalarMemoryFields } from "../isa/fields.js";
import type { Instruction } from "../isa/instruction.js";
import { Operand } from "../isa/operands.js";
import { writesRegister } from "../isa/writes.js";
import { type CodeSpace, evaluate, LARGEST_SIGNED, sourceValue } from "./evaluate.js";
import { atMost, boundOf, type Known, UNKNOWN, type Value } from "./known.js";

const RANGE_CHECK = /^s_cmpk?_([lg])([te])_([iu])32$/;
const TOO_LONG = Symbol("too long");
const KEEPS_SCC = /^s_(c?mov|getpc|mul|cselect)/;

/** Where a jump's register pair is known to hold one of a few addresses, those. */
export function listedTargets(jump: Instruction, known: Known): number[] | undefined {
  const high = known.get(jump.src0 + 1);
  return high < 0 ? undefined : known.choicesOf(jump.src0)?.map((low) => (high & 0xffff) * 2 ** 32 + low);
}

/**
 * The addresses that `jump` can reach after `body`, which begins with `entry` known. With `hasFallback`, a table that is
 * too long is none.
 */
export function tableTargets(
  body: readonly Instruction[],
  jump: Instruction,
  entry: Known,
  space: CodeSpace,
  hasFallback: boolean,
): number[] | undefined {
  const known = entry.copy();
  let isTooLong = false;
  for (const [position, inst] of body.entries()) {
    const sources = inst.encoding === "SMEM" ? [scalarMemoryFields(inst).scalarOffset] : [inst.src0, inst.src1];
    for (const index of inst.encoding === "SOPK" ? [inst.dst] : sources) {
      if (known.get(index) >= 0 || known.get(index) === UNKNOWN) continue;
      const targets = tryIndex(index, body.slice(position), jump, known, space);
      if (targets === undefined) continue;
      if (targets !== TOO_LONG) return targets;
      isTooLong = true;
    }
    evaluate(inst, known, space);
  }
  if (!isTooLong || hasFallback) return undefined;
  throw pastLimit(`the jump table has more than ${LIMITS.jumpTableEntries} entries`, {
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
): number[] | typeof TOO_LONG | undefined {
  const choices = known.choicesOf(index);
  const count = choices?.length ?? boundOf(known.get(index)) + 1;
  const targets = new Set<number>();
  for (let at = 0; at < count; at++) {
    const trial = known.copy();
    trial.set(index, choices?.[at] ?? at);
    for (const inst of rest) evaluate(inst, trial, space);
    const found = listedTargets(jump, trial);
    if (found === undefined) return undefined;
    if (count > LIMITS.jumpTableEntries) return TOO_LONG;
    for (const target of found) targets.add(target);
  }
  return [...targets];
}

/** Adds to `known`, which holds at the end of `body`, the bound that a range check gives where SCC is `scc`. */
export function boundByCheck(body: readonly Instruction[], scc: boolean, known: Known, waveSize: number): void {
  const position = body.findLastIndex((inst) => inst.encoding.startsWith("SOP") && !KEEPS_SCC.test(inst.name));
  const check = body[position];
  const [, direction, equality, kind] = RANGE_CHECK.exec(check?.name ?? "") ?? [];
  if (check === undefined || kind === undefined) return;
  const later = body.slice(position + 1);
  if ([check.src0, check.src1].some((read) => later.some((inst) => writesRegister(inst, read, waveSize)))) return;

  const isShort = check.encoding === "SOPK";
  const second = isShort ? (kind === "u" ? check.simm16 & 0xffff : check.simm16 >>> 0) : sourceValue(check, 1, known);
  const sides: Side[] = [
    { operand: check.src0, value: sourceValue(check, 0, known) },
    { operand: isShort ? Operand.literal : check.src1, value: second },
  ];
  const [less, more] = (scc === (direction === "l") ? sides : sides.reverse()) as [Side, Side];
  const isStrict = scc === (equality === "t");
  // A signed compare says the same as an unsigned one once the lesser side is known not to be negative.
  if (kind === "i" && boundOf(less.value) > LARGEST_SIGNED) return;
  if (kind === "i") narrow(known, more, LARGEST_SIGNED);
  if (more.value >= 0) narrow(known, less, more.value - Number(isStrict));
}

/** An operand of a compare. */
interface Side {
  operand: number;
  value: Value;
}

function narrow(known: Known, { operand, value }: Side, bound: number): void {
  if (operand >= Operand.null || value >= 0 || bound < 0) return;
  const choices = known.choicesOf(operand)?.filter((choice) => choice <= bound);
  if (choices?.length) known.setChoices(operand, choices);
  else known.set(operand, atMost(Math.min(bound, boundOf(value))));
}
