/**
 * Proves that an atomic is aggregated: the first active lane applies the combination of some value `v` over all the
 * active lanes. Finds the values in which each lane then has what it would have got, had they applied their `v` in turn.
 */

import type { Uses } from "../../../../analysis/uses.js";
import { wrap } from "../../../../ir/bits.js";
import type { Func } from "../../../../ir/func.js";
import { hasBits } from "../../../../ir/identities/rule.js";
import type { Inst } from "../../../../ir/inst.js";
import type { Op } from "../../../../ir/op.js";
import { OpSet } from "../../../../ir/op.js";
import type { AtomicKind } from "../../../../ir/ops/guest-memory.js";
import { op } from "../../../../ir/ops/index.js";
import type { ScalarType } from "../../../../ir/types.js";
import type { ActiveLanes } from "../../../../simt/idioms/active.js";
import { beside, isChoice } from "../../../../simt/idioms/active.js";
import { combines, isIdentity, OPERATIONS } from "../../../../simt/idioms/operations.js";
import { GroupOperation } from "../../../../spirv-binary/enums.js";
import { BUDGETS, overBudget } from "../../../../support/budgets.js";
import type { Multiple } from "./counts.js";
import { isPrefix, multipleOf, sumOf } from "./counts.js";

/** What each kind of atomic does to memory. */
export const APPLY: Partial<Record<AtomicKind, Op>> = {
  add: op.iadd,
  sub: op.isub,
  smin: op.smin,
  umin: op.umin,
  smax: op.smax,
  umax: op.umax,
  and: op.bitAnd,
  or: op.bitOr,
  xor: op.bitXor,
};

/** A lane's own result, with whatever a compiler has folded into the same sum. */
export interface Result {
  value: Inst;
  addends: Inst[];
}

export interface Match {
  /** Each lane's own operand: one value, or the two words of one. */
  operand: Inst[];
  /** The proof takes the operand to be the same in all active lanes, which remains to be shown. */
  isShared: boolean;
  results: Result[];
  /** The writes to the first active lane by its number, where some lane is known to be active. */
  firstWrites: Inst[];
}

/** One way to combine the lanes' operands. */
interface Combination extends Omit<Match, "results" | "firstWrites"> {
  /** Whether a term is a part of what the lanes below have applied, and whether some terms are all of that. */
  isPart(term: Inst): boolean;
  isPrefix(terms: readonly Inst[]): boolean;
}

export class Matcher {
  private readonly combine: Op;
  private readonly data: Inst;

  constructor(
    private readonly fn: Func,
    private readonly atomic: Inst,
    private readonly active: ActiveLanes,
    private readonly apply: Op,
  ) {
    this.combine = apply === op.isub ? op.iadd : apply;
    this.data = this.inFirstLane(atomic.args.at(-1)!);
  }

  match(uses: () => Uses): Match | null {
    if (!this.isFirstLane(this.atomic.args[0]!)) return null;
    const combination = this.counted() ?? this.reduced() ?? this.repeated();
    if (combination === null) return null;
    const results = this.findResults(combination, uses());
    return {
      operand: combination.operand,
      isShared: combination.isShared,
      results,
      firstWrites: results.flatMap(({ value }) =>
        value.args.filter(
          (term) => term.op === op.masked && this.isFirstLane(term.args[0]!) && this.active.hasSomeIn(term.block!),
        ),
      ),
    };
  }

  /** Whether a condition holds in the first active lane and in no other active one. */
  private isFirstLane(condition: Inst): boolean {
    const { active } = this;
    const test = beside(condition, op.and, (operand) => operand === active.mask) ?? condition;
    if (test.op === op.laneBit) {
      const ballot = active.isolatedBitOf(test.args[0]!);
      return ballot !== undefined && active.isBallot(ballot);
    }
    const index = beside(test, op.ieq, (operand) => operand.op === op.laneId);
    if (index) return active.isFirstIndex(index);
    const counter = beside(test, op.ieq, (operand) => hasBits(operand, 0));
    const count = counter && multipleOf(counter, active);
    return count?.factor === 1n && !count.isParity && isPrefix(count);
  }

  /** What that lane sees of a register. It has surely been through the atomic's own `if`. */
  inFirstLane(value: Inst): Inst {
    const [predicate, block] = [this.atomic.args[0], this.atomic.block!];
    const seen = this.active.unmasked(value);
    if (isChoice(seen) && seen.args[0] === predicate) return this.inFirstLane(seen.args[1]!);
    if (seen.op !== op.phi || block.predecessors.length !== 1 || block.successors.length !== 1) return seen;
    const [head, join] = [block.predecessors[0]!, seen.block!];
    const vote = head.terminator!.args[0];
    const isGuarded = vote?.op === op.anyLane && vote.args[0] === predicate && head.successors[0] === block;
    const rejoins = join === block.successors[0] && join === head.successors[1] && join.predecessors.length === 2;
    return isGuarded && rejoins ? this.inFirstLane(seen.args[join.predecessors.indexOf(block)]!) : seen;
  }

  /** A shared operand is summed by a multiplication. Under xor, only the parity of the count is left. */
  private counted(): Combination | null {
    const { active, combine, atomic } = this;
    const total = combine === op.iadd || combine === op.bitXor ? multipleOf(this.data, active) : null;
    if (total === null || total.isParity !== (combine === op.bitXor) || total.sets.some((set) => set !== active.all))
      return null;
    const { factor } = total;
    const partOf = (term: Inst): Multiple | null => {
      const part = multipleOf(term, active);
      return part && this.standsFor(part.factor, factor) && part.isParity === total.isParity
        ? { ...part, factor }
        : null;
    };
    const type = atomic.type as ScalarType;
    return {
      operand: [
        typeof factor === "bigint" ? this.fn.constant(type, wrap(factor, type.bits)) : this.inFirstLane(factor),
      ],
      isShared: true,
      isPart: (term) => partOf(term) !== null,
      isPrefix(terms) {
        const prefix = terms.map(partOf).reduce((sum, part) => sum && part && sumOf(sum, part));
        return prefix?.factor === factor && isPrefix(prefix);
      },
    };
  }

  /** A bitwise operation on 64 bits is one on each word. */
  private reduced(): Combination | null {
    const { active, combine, data } = this;
    const operandsOf = (value: Inst, kind: number): Inst[] => {
      const seen = active.unmasked(value);
      const isPair = seen.op === op.pack64 && [op.bitAnd, op.bitOr, op.bitXor].includes(combine);
      const words = isPair
        ? seen.args.map((word) => (value === data ? this.inFirstLane(word) : active.unmasked(word)))
        : [seen];
      return words.every((word) => combines(word, combine, kind, active.mask))
        ? words.map(({ args }) => active.unmasked(args[0]!))
        : [];
    };
    const operand = operandsOf(data, GroupOperation.Reduce);
    const isPart = (term: Inst): boolean =>
      operand.every((word, at) => word === operandsOf(term, GroupOperation.ExclusiveScan)[at]);
    return operand.length === 0
      ? null
      : { operand, isShared: false, isPart, isPrefix: (terms) => terms.length === 1 && isPart(terms[0]!) };
  }

  /** To apply a shared operand again changes nothing, where the operation is idempotent or the operand is its identity. */
  private repeated(): Combination | null {
    const { active, combine, data } = this;
    if (!OPERATIONS.get(combine)!.isIdempotent && !isIdentity(data, combine)) return null;
    const isPart = (term: Inst): boolean => {
      const choice = active.unmasked(term);
      const [condition, forFirst, forOthers] = choice.args as [Inst, Inst, Inst];
      return (
        isChoice(choice) &&
        this.isFirstLane(condition) &&
        isIdentity(forFirst, combine) &&
        this.standsFor(active.unmasked(forOthers), data)
      );
    };
    return { operand: [data], isShared: true, isPart, isPrefix: (terms) => terms.length === 1 && isPart(terms[0]!) };
  }

  /** The lanes may use their own copies of an operand that was broadcast: the rewrite is kept only if that folds. */
  private standsFor(copy: bigint | Inst, operand: bigint | Inst): boolean {
    if (typeof operand === "bigint" || operand.op !== op.readFirstLane) return copy === operand;
    return copy === operand || copy === this.active.unmasked(operand.args[0]!);
  }

  /** Whether a value is what memory held before, in every lane. */
  private isOldValue(given: Inst): boolean {
    const broadcastOf = (value: Inst): Inst | undefined => {
      const read = this.active.unmasked(value);
      return read.op === op.readFirstLane && read.args[1] === this.active.mask
        ? this.inFirstLane(read.args[0]!)
        : undefined;
    };
    if (given.op !== op.pack64) return broadcastOf(given) === this.atomic;
    const isWord = (value: Inst | undefined, word: Op): boolean => value?.op === word && value.args[0] === this.atomic;
    return isWord(broadcastOf(given.args[0]!), op.low32) && isWord(broadcastOf(given.args[1]!), op.high32);
  }

  /** Searches onward from the atomic, as far as the first values that are right. */
  private findResults(combination: Combination, uses: Uses): Result[] {
    const results: Result[] = [];
    const reached = new Set([this.atomic]);
    for (const value of reached) {
      const result =
        value.op === this.apply && value.type === this.atomic.type ? this.asResult(value, combination) : null;
      if (result !== null) results.push(result);
      else if (!overBudget("aggregateResults", reached.size + 1)) {
        for (const user of uses.of(value)) if (ON_THE_WAY.has(user.op) || user.op === this.apply) reached.add(user);
      }
    }
    return results;
  }

  private asResult(value: Inst, combination: Combination): Result | null {
    const { isPart } = combination;
    const isOld = (term: Inst): boolean => this.isOldValue(term);
    // A sum may have been taken in any order, and with more in it.
    const termsOf = (term: Inst, depth: number): Inst[] => {
      const sum = this.active.unmasked(term);
      const isSum = this.apply === op.iadd && sum.op === op.iadd && depth > 0 && !isPart(term);
      return isSum ? sum.args.flatMap((operand) => termsOf(operand, depth - 1)) : [term];
    };
    const terms = value.args.flatMap((operand) => termsOf(operand, BUDGETS.aggregateSumDepth));
    const old = terms.findIndex(isOld);
    if (old < 0 || (this.apply === op.isub && old !== 0)) return null;
    const others = terms.toSpliced(old, 1);
    const parts = others.filter(isPart);
    return parts.length > 0 && combination.isPrefix(parts)
      ? { value, addends: others.filter((term) => !isPart(term)) }
      : null;
  }
}

const ON_THE_WAY = new OpSet([op.masked, op.select, op.phi, op.readFirstLane, op.pack64, op.low32, op.high32]);
