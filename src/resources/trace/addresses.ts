/** Splits an address that varies at run time into a pointer that the host can find, and an offset from it. */

import type { Origin } from "../../host/origins.js";
import type { Builder } from "../../ir/builder.js";
import { hasBits } from "../../ir/identities/rule.js";
import type { Inst } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import { U32, U64 } from "../../ir/types.js";
import { overBudget } from "../../support/budgets.js";
import type { Pointer } from "./origin-table.js";
import type { Tracer } from "./tracer.js";

export interface SplitAddress {
  pointer: Pointer;
  /** The offset is the sum of the low words of these. */
  terms: Inst[];
}

/** The operands of a tree of additions. Of a 64-bit sum, those that make up the chosen half, carries aside. */
export function termsOf(value: Inst, half: 0 | 1 = 0): Inst[] {
  const terms: Inst[] = [];
  const pending = [value];
  for (let term = pending.pop(); term; term = pending.pop()) {
    const isSum = term.op === op.iadd && !overBudget("addressTerms", terms.length + pending.length + 1);
    if (isSum) pending.push(term.args[1]!, term.args[0]!);
    else if (term.op === op.pack64) pending.push(term.args[half]!);
    else if (term.op === (half ? op.high32 : op.low32)) pending.push(term.args[0]!);
    else terms.push(term);
  }
  return terms;
}

export function sumOf(b: Builder, terms: readonly Inst[]): Inst {
  const words = terms.map((term) => (term.type === U64 ? lowWord(b, term) : b.bitcast(U32, term)));
  const constantsLast = words.sort((x, y) => Number(x.op === op.constant) - Number(y.op === op.constant));
  return constantsLast.reduce((sum, word) => b.op(op.iadd, sum, word), b.u32(0));
}

/** The low word of a scaled pair needs no 64-bit arithmetic. */
function lowWord(b: Builder, pair: Inst): Inst {
  const [scaled, factor] = pair.args as [Inst, Inst];
  if (pair.op === op.imul) return b.op(op.imul, b.low32(scaled), b.low32(factor));
  const isShortShift = pair.op === op.shl && factor.op === op.constant && Number(factor.data) < 32;
  return isShortShift ? b.op(op.shl, b.low32(scaled), b.u32(Number(factor.data))) : b.low32(pair);
}

/**
 * The pointer is a pair of neighbouring words of the guest's state, or else a lone word under a constant high half,
 * as 32-bit table pointers are. Only the offset's low word is given.
 */
export function splitAddress(tracer: Tracer, address: Inst, terms = termsOf): SplitAddress | undefined {
  const { origins } = tracer;
  const lows = terms(address, 0);
  const highs = terms(address, 1).flatMap((term) => (term.type === U64 ? [] : (tracer.word(term) ?? [])));
  const varying = lows.filter((term) => term.op !== op.constant && tracer.word(term) !== undefined);
  const split = (term: Inst, high: number): SplitAddress => ({
    pointer: [tracer.word(term)!, high],
    terms: lows.toSpliced(lows.indexOf(term), 1),
  });
  for (const term of varying) {
    const high = highs.find((row) => areNeighbours(origins.row(tracer.word(term)!), origins.row(row)));
    if (high !== undefined) return split(term, high);
  }
  const isLow = termsOf(address, 1).every(
    (term) => hasBits(term, 0) || (term.op === op.ashr && hasBits(term.args[1]!, 31)),
  );
  const fixed = isLow
    ? highs.filter((row) => origins.constantOf(row) === 0).slice(0, 1)
    : highs.filter((row) => origins.constantOf(row));
  return varying.length === 1 && fixed.length === 1 ? split(varying[0]!, fixed[0]!) : undefined;
}

function areNeighbours(low: Origin, high: Origin): boolean {
  if (low.op === "userData" && high.op === "userData") return high.index === low.index + 1;
  if (low.op === "bank" && high.op === "bank") return high.bank === low.bank && high.offset === low.offset + 4;
  if (low.op === "load" && high.op === "load") return high.low === low.low && high.offset === low.offset + 4;
  return low.op === "host" && high.op === "host" && low.word.replace(".low", ".high") === high.word && low !== high;
}
