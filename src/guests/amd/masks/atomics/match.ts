/**
 * Recognises a wave-aggregated atomic by what it computes, since each compiler and version has its own counts, scans
 * and loops for it. On every trial wave, one lane must apply the reduction of some value `v` over the active lanes, and
 * each lane must come away with what it would have got had the lanes applied their own `v` in turn.
 */
import type { Dominators } from "../../../../analysis/dominators.js";
import type { Uses } from "../../../../analysis/uses.js";
import { type Scalar, wrap } from "../../../../ir/bits.js";
import type { Func } from "../../../../ir/func.js";
import type { Block, Inst } from "../../../../ir/inst.js";
import type { Op } from "../../../../ir/op.js";
import type { AtomicKind } from "../../../../ir/ops/guest-memory.js";
import { op } from "../../../../ir/ops/index.js";
import { type ScalarType, U32, U64 } from "../../../../ir/types.js";
import { overBudget } from "../../../../support/budgets.js";
import { concatMap } from "../../../../support/lists.js";
import { isLaneLoop, type Slice } from "./slice.js";
import { scalarAt, Trial } from "./trial.js";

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

const TRIALS = 8;

/** A value that is the lane's own result, or a word of it, perhaps with something added in the same instruction. */
export interface Result {
  value: Inst;
  part: "whole" | "low" | "high";
  addend: Inst | null;
}

export interface Match {
  /** Each lane's own operand: one value, or the two words of one. */
  operand: Inst[];
  results: Result[];
  /** The loops over the lanes that computed the reduction. */
  loops: Block[];
}

export class Matcher {
  /** Those with the fewest lanes come first, since they refute most cheaply. */
  private readonly trials: Trial[] = [];
  private readonly type: ScalarType;
  private readonly data: Inst;

  constructor(
    private readonly fn: Func,
    private readonly slice: Slice,
    private readonly apply: Op,
    private readonly uses: Uses,
    private readonly dominators: Dominators,
  ) {
    this.type = slice.atomic.type as ScalarType;
    this.data = slice.atomic.args.at(-1)!;
  }

  match(): Match | null {
    for (let seed = 0; seed < TRIALS; seed++) {
      this.trials.push(new Trial(this.slice, seed));
      if (this.trials[seed]!.elected < 0) return null;
    }
    this.trials.sort((a, b) => a.active.length - b.active.length);
    const operand = this.candidates().find((words) => this.trials.every((trial) => this.isReduction(trial, words)));
    if (operand === undefined) return null;
    const phis = this.sourcesOf(this.data).filter((value) => value.op === op.phi && isLaneLoop(value.block!));
    return { operand, results: this.findResults(operand), loops: [...new Set(phis.map((phi) => phi.block!))] };
  }

  /** The operand of each active lane. */
  private operandsIn(trial: Trial, [low, high]: Inst[]): Scalar[] {
    const lanes = high === undefined ? trial.of(low!) : trial.of(low!).concat(trial.of(high));
    return trial.active.map((lane) => scalarAt(lanes, lane));
  }

  private isReduction(trial: Trial, operand: Inst[]): boolean {
    const combine = (this.apply === op.isub ? op.iadd : this.apply).scalar!(this.type, this.type);
    const total = this.operandsIn(trial, operand).reduce((sum, value) => combine(sum, value, 0, 0));
    return total === trial.at(this.data, trial.elected);
  }

  /** A constant, or what the atomic's operand was computed from, first what needs no other lane, then from the farthest. */
  private candidates(): Inst[][] {
    const { slice, type, fn } = this;
    const [alone, trial] = [this.trials[0]!, this.trials.at(-1)!];
    const total = trial.at(this.data, trial.elected);
    const share = wrap(BigInt.asIntN(type.bits, BigInt(total)) / BigInt(trial.active.length), type.bits);
    const sources = this.sourcesOf(this.data).filter((value) => this.precedes(value, slice.atomic));
    const words = sources.filter((value) => value.type === U32 && slice.isInput(value));
    const pairs = type === U64 ? concatMap(words, (low) => [fn.zero(U32), ...words].map((high) => [low, high])) : [];
    const whole = sources.filter((value) => value.type === type);
    return [
      ...[share, alone.at(this.data, alone.elected)].map((bits) => [fn.constant(type, bits)]),
      ...whole.filter((value) => !slice.crossesLanes(value)).map((value) => [value]),
      ...pairs,
      ...whole
        .filter((value) => slice.crossesLanes(value))
        .toReversed()
        .map((value) => [value]),
    ];
  }

  private sourcesOf(start: Inst): Inst[] {
    const found = new Set([start]);
    for (const value of found) {
      if (!this.slice.isInput(value)) for (const arg of this.slice.operandsOf(value)) found.add(arg);
    }
    return [...found].filter((value) => value.op !== op.undef);
  }

  private precedes(value: Inst, user: Inst): boolean {
    return value.block === null || this.dominators.dominates(value.block.id, user.block!.id);
  }

  /** Searches onward from the atomic, as far as the first values that are right. */
  private findResults(operand: Inst[]): Result[] {
    const expected = this.trials.map((trial) => this.resultsInTurn(trial, operand));
    const results: Result[] = [];
    const reached = new Set([this.slice.atomic]);
    for (const value of reached) {
      const result = value === this.slice.atomic ? null : this.asResult(value, expected);
      if (result !== null) results.push(result);
      else if (!overBudget("aggregateResults", reached.size + 1)) {
        for (const user of this.uses.of(value)) if (this.slice.operandsOf(user).includes(value)) reached.add(user);
      }
    }
    return results;
  }

  /** What each active lane would read from memory. */
  private resultsInTurn(trial: Trial, operand: Inst[]): Scalar[] {
    const apply = this.apply.scalar!(this.type, this.type);
    let memory = trial.at(this.slice.atomic, trial.elected);
    return this.operandsIn(trial, operand).map((own) => {
      const before = memory;
      memory = apply(memory, own, 0, 0);
      return before;
    });
  }

  private asResult(value: Inst, expected: Scalar[][]): Result | null {
    if (value.op === op.phi || (value.type !== this.type && value.type !== U32)) return null;
    const parts: Result["part"][] = value.type === this.type ? ["whole"] : ["low", "high"];
    const terms = value.op === op.iadd ? value.args.flatMap((arg) => (arg.op === op.iadd ? arg.args : [arg])) : [];
    const addends = [null, ...terms.filter((term) => !this.slice.crossesLanes(term))];
    const options = parts.flatMap((part) => addends.map((addend): Result => ({ value, part, addend })));
    return options.find((result) => this.trials.every((trial, at) => holds(result, trial, expected[at]!))) ?? null;
  }
}

function holds({ value, part, addend }: Result, trial: Trial, expected: readonly Scalar[]): boolean {
  const { bits } = value.type as ScalarType;
  const add = op.iadd.scalar!(value.type as ScalarType, value.type as ScalarType);
  const [actual, added] = [trial.of(value), addend && trial.of(addend)];
  return trial.active.every((lane, turn) => {
    const own = wrap(part === "high" ? (expected[turn] as bigint) >> 32n : expected[turn]!, bits);
    return (added ? add(own, scalarAt(added, lane), 0, 0) : own) === scalarAt(actual, lane);
  });
}
