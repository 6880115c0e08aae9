/**
 * Values that combine an operand of each lane's own, by a ladder of permutes or by a loop over the lanes. In each lane,
 * such a value is described by the set of lanes whose operands it holds. An inactive lane's operand is the identity.
 */

import { hasBits, isAllOnes } from "../../../../ir/identities/rule.js";
import type { Block, Inst } from "../../../../ir/inst.js";
import type { Op } from "../../../../ir/op.js";
import { op } from "../../../../ir/ops/index.js";
import { U32 } from "../../../../ir/types.js";
import { laneTruths, OPERATIONS } from "../../../../simt/waves/scans.js";
import { overBudget } from "../../../../support/budgets.js";
import type { ActiveLanes, LaneSets } from "./election.js";
import { beside, isChoice, lanesBelow, unionOf } from "./election.js";
import type { LaneLoop } from "./lane-loop.js";
import { laneLoopOf } from "./lane-loop.js";

/** A 64-bit value travels between lanes as its two words. */
type Part = "whole" | "low" | "high";

interface Combined {
  /** What a lane holds if it is active. */
  ifActive: LaneSets;
  /** What it holds in any case. */
  always: LaneSets;
}

export class Ladder {
  /** The loops over the lanes that were met. */
  readonly loops = new Set<Block>();
  private readonly known = {
    whole: new Map<Inst, Combined>(),
    low: new Map<Inst, Combined>(),
    high: new Map<Inst, Combined>(),
  };
  private readonly unknown: Combined;

  /** `operand` is one value, or the two words of one. */
  constructor(
    private readonly active: ActiveLanes,
    private readonly combine: Op,
    private readonly operand: readonly Inst[],
  ) {
    this.unknown = this.everywhere(null);
  }

  /** The sets of the active lanes. */
  setsOf(value: Inst): LaneSets {
    return this.of(value, "whole", 1).ifActive;
  }

  private of(value: Inst, part: Part, depth: number): Combined {
    let combined = this.known[part].get(value);
    if (combined === undefined) {
      combined = overBudget("aggregateDepth", depth) ? this.unknown : this.evaluate(value, part, depth + 1);
      this.known[part].set(value, combined);
    }
    return combined;
  }

  private evaluate(value: Inst, part: Part, depth: number): Combined {
    const { active, operand, combine } = this;
    const [first, second] = value.args as [Inst, Inst];
    const of = (other: Inst, its = part): Combined => this.of(other, its, depth);
    const isOperand =
      operand.length === 1
        ? part === "whole" && value === operand[0]
        : part !== "whole" && value === operand[part === "low" ? 0 : 1];
    if (isOperand) return { ifActive: active.lanes.map((lane) => 1n << BigInt(lane)), always: this.unknown.always };
    if (value.op === op.constant) return this.everywhere(isIdentity(value, combine, part) ? 0n : null);
    const loop = value.block && part === "whole" ? laneLoopOf(value.block, active) : undefined;
    if (loop) return this.afterLoop(value, loop, depth);
    switch (value.op) {
      case op.masked:
      case op.select:
        return this.chosen(value, of);
      case op.permute: {
        const { always } = of(first);
        const sets = op.permute.of(value).map((source) => always[source] ?? null);
        return { ifActive: sets, always: sets };
      }
      case op.readLane:
        if (second.op === op.constant) return this.everywhere(of(first).always[Number(second.data)] ?? null);
        // No lane above the last is active, so an inclusive scan has the total there.
        return this.everywhere(active.isLastIndex(second) && isScan(of(first).ifActive, 1) ? active.all : null);
      case op.pack64: {
        const high = of(second, "high");
        return pairwise(of(first, "low"), high, (a, b) => a.map((set, lane) => (set === b[lane] ? set : null)));
      }
      case op.low32:
      case op.high32:
        return part === (value.op === op.low32 ? "low" : "high") ? of(first, "whole") : this.unknown;
      case combine: {
        if (part !== "whole" && !BITWISE.has(combine)) return this.unknown;
        return pairwise(of(first), of(second), (a, b) => unionOf(a, b, OPERATIONS.get(combine)!.isIdempotent));
      }
      default:
        return this.unknown;
    }
  }

  private chosen(value: Inst, of: (arm: Inst) => Combined): Combined {
    const arms = this.active.armsOf(value);
    if (arms) {
      // An inactive lane's own operand adds nothing, so its set may have it or not.
      const agrees = (a: bigint | null, b: bigint | null, lane: number): boolean =>
        a !== null && b !== null && ((a ^ b) & ~(1n << BigInt(lane))) === 0n;
      const [{ ifActive }, { always }] = [of(arms.active), of(arms.inactive)];
      return { ifActive, always: ifActive.map((set, lane) => (agrees(set, always[lane]!, lane) ? set : null)) };
    }
    const [condition, whenTrue, whenFalse] = value.args as [Inst, Inst, Inst];
    const truths = laneTruths(condition, this.active.waveSize);
    if (truths === null) return this.unknown;
    if (truths.every(Boolean)) return of(whenTrue);
    return pairwise(of(whenTrue), of(whenFalse), (a, b) => a.map((set, lane) => (truths[lane] ? set : b[lane]!)));
  }

  /**
   * By induction over the turns, which take the active lanes from the lowest: a total that starts as the identity and
   * takes in each lane's operand holds all that came before, and so does each lane's copy of it from its own turn.
   */
  private afterLoop(value: Inst, loop: LaneLoop, depth: number): Combined {
    const { active, combine } = this;
    const readsOperand = (read: Inst): boolean =>
      read.op === op.readLane &&
      loop.isTurn(read.args[1]!) &&
      this.of(read.args[0]!, "whole", depth).ifActive.every((set, lane) => set === 1n << BigInt(lane));
    const isTotal = (phi: Inst): boolean => {
      const [start, next] = loop.carried(phi);
      return start !== undefined && isIdentity(start, combine, "whole") && beside(next!, combine, readsOperand) === phi;
    };
    const phi = value.block!.phis.find((each) => loop.carried(each)[1] === value);
    if (phi === undefined) return this.unknown;
    this.loops.add(value.block!);
    if (isTotal(phi)) return this.everywhere(active.all);
    const turn = isChoice(value) ? beside(value.args[0]!, op.ieq, (id) => id.op === op.laneId) : undefined;
    const isCopy = turn !== undefined && loop.isTurn(turn) && isTotal(value.args[1]!) && value.args[2] === phi;
    return isCopy ? { ifActive: active.lanes.map(lanesBelow), always: this.unknown.always } : this.unknown;
  }

  private everywhere(set: bigint | null): Combined {
    const sets = this.active.lanes.map(() => set);
    return { ifActive: sets, always: sets };
  }
}

const BITWISE = new Set<Op>([op.bitAnd, op.bitOr, op.bitXor]);

/** Whether each lane's set is the lanes below it, and with `own` 1 itself. */
export function isScan(sets: LaneSets, own: 0 | 1): boolean {
  return sets.every((set, lane) => set === lanesBelow(lane + own));
}

export function isIdentity(value: Inst, combine: Op, part: Part): boolean {
  const { identity } = OPERATIONS.get(combine)!;
  if (value.op !== op.constant) return false;
  if (part === "whole" && value.type === U32) return value.data === identity;
  // The words of the signed extremes differ.
  return identity === 0 ? hasBits(value, 0) : identity === 0xffffffff && isAllOnes(value);
}

function pairwise(a: Combined, b: Combined, join: (a: LaneSets, b: LaneSets) => LaneSets): Combined {
  return { ifActive: join(a.ifActive, b.ifActive), always: join(a.always, b.always) };
}
