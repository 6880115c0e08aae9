/** Proves that an address lies at its pointer or after it, so that a binding which starts there can serve it. */
import { hasBits } from "../../ir/identities/rule.js";
import type { Inst } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import { overBudget } from "../../support/budgets.js";
import { termsOf } from "./addresses.js";
import type { Pointer } from "./origin-table.js";
import { rangeOf } from "./ranges.js";
import type { Tracer } from "./tracer.js";

const WORDS = 2 ** 32;

/** Whether all that is added to the pointer is unsigned words, and a constant that they are sure to make up for. */
export function leadsForward(tracer: Tracer, address: Inst, [low, high]: Pointer): boolean {
  const without = (origin: number, terms: Inst[]): Inst[] | undefined => {
    const at = terms.findIndex((term) => tracer.word(term) === origin);
    return at < 0 ? undefined : terms.toSpliced(at, 1);
  };
  const highs: Inst[] = [];
  let constant = 0n;
  let least = 0;
  let besideLow: Inst[] | undefined;
  for (const term of wideTermsOf(address)) {
    if (term.op === op.constant) constant += BigInt(op.constant.of(term));
    else if (term.op === op.pack64) {
      const [words, uppers] = wordsOf(term);
      highs.push(...uppers);
      for (const word of words) {
        const found = besideLow ? undefined : without(low, termsOf(word));
        besideLow ??= found;
        if (!found) least += rangeOf(word)[0];
      }
    } else if (greatestOf(term) >= WORDS) return false;
  }
  // What is added to the pointer's low word alone carries nowhere, and counts down if it is large.
  const added = without(high, highs);
  if (!added || !besideLow || besideLow.reduce((sum, term) => sum + rangeOf(term)[1], 0) >= WORDS / 2) return false;
  for (const [first, last] of added.map((term) => rangeOf(term))) {
    if (first !== last) return false;
    constant += BigInt(first) << 32n;
  }
  least += Number(BigInt.asIntN(64, constant));
  return least >= 0 && least < WORDS;
}

/**
 * A pair as a sum of unsigned words, and the terms of its upper word. A carry that came from another block is spelt out:
 *
 *   pack64(x + y, h + (x + y < x ? 1 : 0))   →   x and y, under h
 */
function wordsOf({ args: [low, high] }: Inst): [words: Inst[], uppers: Inst[]] {
  const uppers = termsOf(high!);
  const carry = uppers.findIndex(({ op: opcode, args: [test, one, zero] }) => {
    if (opcode !== op.select || test!.op !== op.ult || !hasBits(one!, 1) || !hasBits(zero!, 0)) return false;
    return test!.args[0] === low && low!.op === op.iadd && low!.args.includes(test!.args[1]!);
  });
  return carry < 0 ? [[low!], uppers] : [low!.args, uppers.toSpliced(carry, 1)];
}

/** The operands of a tree of 64-bit additions. */
function wideTermsOf(value: Inst): Inst[] {
  const terms: Inst[] = [];
  const pending = [value];
  for (let next = pending.pop(); next; next = pending.pop()) {
    const term = (next.op === op.pack64 && wholeOf(next)) || next;
    const isSum = term.op === op.iadd && !overBudget("addressTerms", terms.length + pending.length + 1);
    if (isSum) pending.push(...term.args);
    else terms.push(term);
  }
  return terms;
}

/** The 64-bit sum whose upper word a pair has, where its lower word adds the same up again in 32 bits. */
function wholeOf({ args: [low, high] }: Inst): Inst | undefined {
  if (high!.op !== op.high32) return undefined;
  const whole = high!.args[0]!;
  const [first, second] = [termsOf(low!), termsOf(whole)];
  const count = (terms: Inst[], term: Inst): number => terms.filter((each) => each === term).length;
  const agree = first.length === second.length && first.every((term) => count(first, term) === count(second, term));
  return agree ? whole : undefined;
}

/** Of a word that is widened, and perhaps scaled. */
function greatestOf(value: Inst, scales = true): number {
  const [first, second] = value.args as [Inst, Inst];
  if (value.op === op.constant) return Number(value.data);
  if (value.op === op.uconvert || (value.op === op.pack64 && hasBits(second, 0))) return rangeOf(first)[1];
  if (value.op === op.sconvert && rangeOf(first)[1] < WORDS / 2) return rangeOf(first)[1];
  if (scales && value.op === op.imul) return (greatestOf(first, false) || 1) * (greatestOf(second, false) || 1);
  if (scales && value.op === op.shl && second.op === op.constant)
    return greatestOf(first, false) * 2 ** Number(second.data);
  return Infinity;
}
