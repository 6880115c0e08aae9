/** The lanes of a mask, and the ways in which code finds the first and the last of them. */

import type { Uses } from "../../analysis/uses.js";
import { hasBits, isAllOnes } from "../../ir/identities/rule.js";
import type { Block, Inst } from "../../ir/inst.js";
import { Effect, type Op } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import { intType } from "../../ir/types.js";
import { BUDGETS, overBudget } from "../../support/budgets.js";

export class ActiveLanes {
  readonly lanes: number[];

  constructor(
    readonly mask: Inst,
    readonly waveSize: number,
  ) {
    this.lanes = Array.from({ length: waveSize }, (_, lane) => lane);
  }

  /** Those of the first ballot that a lane's number is computed from. */
  static behind(lane: Inst, waveSize: number): ActiveLanes | undefined {
    const parts = new Set([lane]);
    for (const part of parts) {
      if (part.op === op.ballot) return new ActiveLanes(part.args[0]!, waveSize);
      if (part.op.effects === Effect.None && part.op !== op.phi && parts.size < BUDGETS.laneNumberParts)
        for (const arg of part.args) parts.add(arg);
    }
    return undefined;
  }

  /** Whether a branch on the way to a block shows that some lane is active. */
  hasSomeIn(block: Block): boolean {
    if (this.mask.op === op.laneExists || hasBits(this.mask, 1)) return true;
    const seen = new Set([block]);
    for (const to of seen) {
      if (to === this.mask.block || to.predecessors.length === 0 || overBudget("guardBlocks", seen.size)) return false;
      for (const from of to.predecessors) {
        const test =
          from.successors[0] === to && from.terminator!.op === op.branch ? from.terminator!.args[0]! : undefined;
        if (test?.op !== op.anyLane || !this.includes(test.args[0]!)) seen.add(from);
      }
    }
    return true;
  }

  /** Whether it does not matter what a value is when no lane is active: some is, or only active lanes use the value. */
  mayIgnoreNone(value: Inst, uses: Uses): boolean {
    if (this.hasSomeIn(value.block!)) return true;
    const derived = new Set([value]);
    for (const each of derived) {
      for (const user of uses.of(each)) {
        if (this.guards(user, each) || (user.op === op.phi && user.block === value.block)) continue;
        if (user.op.effects !== Effect.None || user.op === op.phi || user === user.block!.terminator) return false;
        if (overBudget("aggregateResults", derived.add(user).size)) return false;
      }
    }
    return true;
  }

  /** Whether an instruction uses a value in active lanes alone. */
  guards(user: Inst, value: Inst): boolean {
    const isGuarded = user.op === op.masked ? user.args[2] !== value : (user.op.effects & Effect.Predicated) !== 0;
    return isGuarded && this.includes(user.args[0]!);
  }

  private includes(condition: Inst): boolean {
    return condition === this.mask || (condition.op === op.and && condition.args.includes(this.mask));
  }

  get all(): bigint {
    return lanesBelow(this.waveSize);
  }

  /** What the active lanes see of a register. */
  unmasked(value: Inst): Inst {
    let seen = value;
    for (;;) {
      const next = isChoice(seen) && hasBits(seen.args[0]!, 1) ? seen.args[1] : this.armsOf(seen)?.active;
      if (next === undefined) return seen;
      seen = next;
    }
  }

  /** Of a value that is one thing in the active lanes and another in the rest. */
  armsOf(value: Inst): { active: Inst; inactive: Inst } | undefined {
    if (!isChoice(value)) return undefined;
    const [condition, whenTrue, whenFalse] = value.args as [Inst, Inst, Inst];
    if (condition === this.mask) return { active: whenTrue, inactive: whenFalse };
    return condition.op === op.not && condition.args[0] === this.mask
      ? { active: whenFalse, inactive: whenTrue }
      : undefined;
  }

  isBallot(value: Inst): boolean {
    return value.op === op.ballot && value.args[0] === this.mask;
  }

  /** Which word of their ballot a value is. */
  wordOf(value: Inst): 0 | 1 | undefined {
    if (this.waveSize === 32) return this.isBallot(value) ? 0 : undefined;
    if (value.op !== op.low32 && value.op !== op.high32) return undefined;
    return this.isBallot(value.args[0]!) ? (value.op === op.low32 ? 0 : 1) : undefined;
  }

  /** The mask of which a value is the number of the lowest set bit, where it has one. */
  lowestBitOf(value: Inst): Inst | undefined {
    const index = this.unwrapped(value);
    if (this.waveSize === 32) return index.op === op.findLsb ? index.args[0] : undefined;
    const [near, far] = nearerOfTwo(index);
    return near?.op === op.findLsb && far?.op === op.findLsb ? wholeOf(near.args[0]!, far.args[0]!) : undefined;
  }

  /** The mask of which a value holds just the lowest set bit. */
  isolatedBitOf(value: Inst): Inst | undefined {
    const isBit = value.op === op.shl && value.type === intType(this.waveSize) && hasBits(value.args[0]!, 1);
    return isBit ? this.lowestBitOf(value.args[1]!) : undefined;
  }

  isFirstIndex(value: Inst): boolean {
    const ballot = this.lowestBitOf(value);
    return ballot !== undefined && this.isBallot(ballot);
  }

  isLastIndex(value: Inst): boolean {
    const index = this.unwrapped(value);
    if (index.op !== op.isub || !hasBits(index.args[0]!, this.waveSize - 1)) return false;
    if (this.waveSize === 32) return this.countsLeadingZeros(index.args[1]!, 0);
    const [near, far] = nearerOfTwo(index.args[1]!);
    return near !== undefined && this.countsLeadingZeros(near, 1) && this.countsLeadingZeros(far!, 0);
  }

  /** It is -1 for a word of 0. */
  private countsLeadingZeros(value: Inst, word: 0 | 1): boolean {
    if (value.op !== op.select) return false;
    const [test, ...arms] = value.args as [Inst, Inst, Inst];
    const isAny = test.op === op.anyLane && test.args[0] === this.mask && this.waveSize === 32;
    const isZero = test.op === op.ieq && this.wordOf(test.args[0]!) === word && hasBits(test.args[1]!, 0);
    const [count, none] = isAny ? arms : [arms[1], arms[0]];
    if (!(isAny || isZero) || !isAllOnes(none) || count.op !== op.isub || !hasBits(count.args[0]!, 31)) return false;
    return count.args[1]!.op === op.findUMsb && this.wordOf(count.args[1]!.args[0]!) === word;
  }

  /** The hardware keeps only the low bits of a lane's number, which changes nothing for one that exists. */
  private unwrapped(index: Inst): Inst {
    return index.op === op.bitAnd && hasBits(index.args[1]!, this.waveSize - 1) ? index.args[0]! : index;
  }
}

export function lanesBelow(lane: number): bigint {
  return (1n << BigInt(lane)) - 1n;
}

export function isChoice(value: Inst): boolean {
  return value.op === op.masked || value.op === op.select;
}

/** The operand of a commutative instruction beside one that passes a test. */
export function beside(value: Inst, opcode: Op, test: (operand: Inst) => boolean): Inst | undefined {
  if (value.op !== opcode) return undefined;
  const [first, second] = value.args as [Inst, Inst];
  return test(first) ? second : test(second) ? first : undefined;
}

/** Of `umin(near, far | 32)`, which is how a search through 64 bits is lifted. */
function nearerOfTwo(value: Inst): Inst[] {
  const isFar = (operand: Inst): boolean => operand.op === op.bitOr && hasBits(operand.args[1]!, 32);
  const near = beside(value, op.umin, isFar);
  return near ? [near, value.args.find(isFar)!.args[0]!] : [];
}

function wholeOf(low: Inst, high: Inst): Inst | undefined {
  return low.op === op.low32 && high.op === op.high32 && low.args[0] === high.args[0] ? low.args[0] : undefined;
}
