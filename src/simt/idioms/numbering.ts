/** Two ways to number the lanes of a ladder: by their place in the wave, and by their rank among those that are there. */
import { hasBits, isAllOnes } from "../../ir/identities/rule.js";
import type { Block, Inst } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import { BOOL, U32 } from "../../ir/types.js";
import { overBudget } from "../../support/budgets.js";
import { times } from "../../support/lists.js";
import { getOrMake } from "../../support/maps.js";
import { tabulate } from "../tabulate.js";
import { Workgroup } from "../workgroup.js";
import { beside, lanesBelow } from "./active.js";

/** A number for each lane, or null where it is not known. */
export type Table = readonly (number | null)[];

export interface Numbering {
  readonly count: number;
  /** The lane that each reads, for an instruction that moves a word. */
  sourcesOf(inst: Inst): Table | undefined;
  truthsOf(condition: Inst): Table | undefined;
}

/** For code that all lanes of the wave run. */
export class ByPlace implements Numbering {
  private readonly tables = new Map<Inst, Int32Array | null>();

  /** With `isFull`, every lane exists. */
  constructor(
    readonly count: number,
    private readonly isFull: boolean,
  ) {}

  sourcesOf({ op: opcode, type, args, data }: Inst): Table | undefined {
    if (type !== U32) return undefined;
    if (opcode === op.permute) return data as number[];
    return opcode === op.readLane && args[1]!.op === op.constant
      ? times(this.count, () => Number(args[1]!.data))
      : undefined;
  }

  /** Also serves for a word that depends on nothing but the lane. */
  truthsOf(condition: Inst): Table | undefined {
    const table = this.tableOf(condition, 1);
    return table ? [...table] : undefined;
  }

  private tableOf(value: Inst, depth: number): Int32Array | null {
    return getOrMake(this.tables, value, () => {
      const { op: opcode, type, args } = value;
      if (opcode === op.laneBit && args[0]!.op === op.constant) {
        return Int32Array.from({ length: this.count }, (_, lane) =>
          Number((BigInt(op.constant.of(args[0]!)) >> BigInt(lane)) & 1n),
        );
      }
      const isLeaf = opcode === op.constant || opcode === op.laneId || (opcode === op.laneExists && this.isFull);
      const isPlain =
        opcode.scalar !== undefined || opcode === op.permute || opcode === op.select || opcode === op.countBelow;
      if ((type !== U32 && type !== BOOL) || !(isLeaf || (isPlain && !overBudget("scanConditionDepth", depth))))
        return null;
      if (!args.every((arg) => this.tableOf(arg, depth + 1))) return null;
      return tabulate(
        value,
        new Workgroup([this.count, 1, 1], this.count, 0),
        args.map((arg) => this.tables.get(arg)!),
      );
    });
  }
}

const isBallotOfAll = (value: Inst): boolean => value.op === op.ballot && hasBits(value.args[0]!, 1);

/** In per-thread code: the ballot that a branch compares with a full one. */
export function fullnessTest({ terminator }: Block): Inst | undefined {
  const test = terminator!.op === op.branch ? terminator!.args[0]! : undefined;
  const ballot = (test?.op === op.ieq || test?.op === op.ine) && isAllOnes(test.args[1]!) ? test.args[0]! : undefined;
  return ballot && isBallotOfAll(ballot) && ballot.block === terminator!.block ? ballot : undefined;
}

/** Whether such a branch leads to a block only where all lanes are there. */
export function followsFullBallot(block: Block): boolean {
  const [from, other] = block.predecessors;
  if (!from || other || !fullnessTest(from)) return false;
  return (from.successors[0] === block) === (from.terminator!.args[0]!.op === op.ieq);
}

/** A mask is given by how many of the lowest ranks it holds, and a lane by its rank. */
interface Ranked {
  kind: "mask" | "lane" | "truth";
  table: Table;
}

/**
 * For one block of per-thread code. Where lanes may be missing, NAK lets each find the next one below in a ballot, and
 * doubles the distance by fetching that lane's mask too. By rank, those are moves by 1, 2, 4, 8 and 16.
 */
export class ByRank implements Numbering {
  private readonly known = new Map<Inst, Ranked | null>();
  private readonly places: ByPlace;

  constructor(
    readonly count: number,
    private readonly block: Block,
  ) {
    this.places = new ByPlace(count, false);
  }

  sourcesOf(inst: Inst): Table | undefined {
    return inst.op === op.shuffle && inst.block === this.block ? this.as("lane", inst.args[1]!, 1) : undefined;
  }

  truthsOf(condition: Inst): Table | undefined {
    return this.as("truth", condition, 1);
  }

  readsLast({ op: opcode, args }: Inst): boolean {
    const lane = opcode === op.shuffle || opcode === op.readLane ? this.unwrapped(args[1]!) : undefined;
    return lane?.op === op.findUMsb && this.holdsThoseHere(lane.args[0]!);
  }

  private holdsThoseHere(ballot: Inst): boolean {
    const [from, other] = this.block.predecessors;
    return (
      isBallotOfAll(ballot) && (ballot.block === this.block || (!other && !!from && fullnessTest(from) === ballot))
    );
  }

  private unwrapped(lane: Inst): Inst {
    return beside(lane, op.bitAnd, (mask) => hasBits(mask, this.count - 1)) ?? lane;
  }

  private as(kind: Ranked["kind"], value: Inst, depth: number): Table | undefined {
    if (kind === "mask" && hasBits(value, 0)) return times(this.count, () => 0);
    if (overBudget("rankDepth", depth)) return undefined;
    const ranked = getOrMake(this.known, value, () => this.describe(this.unwrapped(value), value, depth + 1));
    return ranked?.kind === kind ? ranked.table : undefined;
  }

  private describe(value: Inst, whole: Inst, depth: number): Ranked | null {
    const [first, second, third] = value.args as [Inst, Inst, Inst];
    const of = (kind: Ranked["kind"], operand: Inst): Table | undefined => this.as(kind, operand, depth);
    const made = (
      kind: Ranked["kind"],
      from: Table | undefined,
      map: (entry: number, rank: number) => number | null,
    ): Ranked | null =>
      from ? { kind, table: from.map((entry, rank) => (entry === null ? null : map(entry, rank))) } : null;
    if (value.op === op.findUMsb) return made("lane", of("mask", first), (count) => (count > 0 ? count - 1 : null));
    if (value !== whole) return null;
    switch (value.op) {
      case op.bitAnd: {
        const below = beside(value, op.bitAnd, (operand) => this.holdsThoseHere(operand));
        const words = below && this.places.truthsOf(below);
        return words?.every((word, lane) => word === Number(lanesBelow(lane)))
          ? made("mask", words, (_, rank) => rank)
          : null;
      }
      case op.ine:
      case op.ieq:
        return hasBits(second, 0)
          ? made("truth", of("mask", first), (count) => Number(count > 0 === (value.op === op.ine)))
          : null;
      case op.shuffle: {
        const masks = value.block === this.block ? of("mask", first) : undefined;
        return masks ? made("mask", of("lane", second), (source) => masks[source]!) : null;
      }
      case op.select: {
        const truths = of("truth", first);
        const arms = truths && [of("mask", third), of("mask", second)];
        return arms?.every(Boolean) ? made("mask", truths, (truth, rank) => arms[truth]![rank]!) : null;
      }
      default:
        return null;
    }
  }
}
