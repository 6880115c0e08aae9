/**
 * The ranges of some values and of all that they are made from, through loops and under the branches that lead to them.
 *
 *   for (i = 0; i < 16; i += 4) if (thread < 8) … 64 × thread + i …   →   from 0 to 460, a multiple of 4
 *
 * The ranges of phis grow until a whole round changes none, so they hold in every turn. Rounds after that only narrow.
 */
import type { Dominators } from "../../analysis/dominators.js";
import { shapeOf } from "../../analysis/shape.js";
import type { Func } from "../../ir/func.js";
import type { Block, Inst } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import { U32 } from "../../ir/types.js";
import { BUDGETS, overBudget } from "../../support/budgets.js";
import { extended, times } from "../../support/lists.js";
import { getOrMake } from "../../support/maps.js";
import { byteTable, IdTable } from "../../support/tables.js";
import { type Fact, factsOf, factsOnEdge, narrowed } from "./facts.js";
import {
  anyOf,
  between,
  constantRange,
  hasRange,
  joined,
  product,
  type Range,
  rangeByOperands,
  ruleOf,
  signed,
  sum,
  WORDS,
} from "./ranges.js";

/** A place in the code, with what is known there beside the branches that lead to its block. */
interface Site {
  block: Block;
  facts: readonly Fact[];
  seen?: Map<Inst, Range>;
}

interface PlacedFact {
  fact: Fact;
  from: Block;
}

const NO_FACTS: readonly PlacedFact[] = [];
const NARROWING_ROUNDS = 2;
/** Enough for a loop's step to be taken before its test. */
const EDGE_DEPTH = 2;

function isLoopPhi({ op: opcode, block }: Inst): boolean {
  if (opcode === op.phi) for (const { id } of block!.predecessors) if (id >= block!.id) return true;
  return false;
}

const areSame = (x: Range, y: Range): boolean => x[0] === y[0] && x[1] === y[1] && x[2] === y[2];

export class Bounds {
  /** The values that have a range, each after its operands but for phis. */
  readonly values: Inst[] = [];
  private readonly ranges: (Range | undefined)[];
  private readonly dominators: Dominators;
  private readonly firstLoop: number;
  /** By the value that they are about: facts, and the block from which on they hold. */
  private readonly facts: IdTable<PlacedFact[]>;
  /** By block. */
  private readonly edges: (Site[] | undefined)[];
  private readonly sites = new Map<Block, Map<Inst, Site>>();

  /** The blocks must be in reverse postorder. `given` knows the values that come from outside, such as ids. */
  constructor(
    fn: Func,
    roots: readonly Inst[],
    private readonly given: (value: Inst) => Range | undefined,
  ) {
    this.dominators = shapeOf(fn).dominators;
    this.ranges = new Array(fn.idBound);
    this.facts = new IdTable(fn.idBound);
    this.edges = new Array(fn.blocks.length);
    for (const block of fn.blocks) {
      if (block.predecessors.length !== 1) continue;
      for (const fact of factsOnEdge(block.predecessors[0]!, block)) {
        const known = this.facts.get(fact.value) ?? [];
        if (!overBudget("boundsFacts", known.length + 1))
          this.facts.set(fact.value, extended(known, { fact, from: block }));
      }
    }
    this.collect(fn, roots);
    this.firstLoop = this.values.find(isLoopPhi)?.block?.id ?? Infinity;
    const hasLoops = this.firstLoop < Infinity;
    let rounds = 1;
    while (this.round((phi, old, next) => this.widened(phi, old, next, rounds)) && hasLoops) rounds++;
    for (let round = 0; hasLoops && round < NARROWING_ROUNDS; round++)
      this.round((phi, _, next) => this.counted(phi, next));
  }

  /** Wherever the value is used. */
  of(value: Inst): Range {
    return value.op === op.constant ? constantRange(value) : (this.ranges[value.id] ?? anyOf(value.type));
  }

  /** In one block, and where a predicate holds. */
  at(value: Inst, block: Block, predicate: Inst): Range {
    const inBlock = getOrMake(this.sites, block, () => new Map<Inst, Site>());
    const site = getOrMake(inBlock, predicate, () => ({ block, facts: factsOf(predicate, true), seen: new Map() }));
    return this.within(site, value, BUDGETS.boundsDepth);
  }

  private collect(fn: Func, roots: readonly Inst[]): void {
    const wanted = byteTable(fn.idBound);
    const pending = [...roots];
    for (let value = pending.pop(); value; value = pending.pop()) {
      if (wanted[value.id] || value.block === null || !hasRange(value.type)) continue;
      wanted[value.id] = 1;
      if (value.op === op.phi || ruleOf(value)) for (const arg of value.args) pending.push(arg);
      for (const { fact } of this.facts.get(value) ?? NO_FACTS) if (fact.other) pending.push(fact.other);
      if (!isLoopPhi(value)) continue;
      // The loop's counter and its limit bound what grows beside them.
      for (const phi of value.block.phis) if (stepOf(phi)?.op === op.constant) pending.push(phi);
      for (const { facts } of this.edgesTo(value.block)) for (const { other } of facts) if (other) pending.push(other);
    }
    fn.forEachInst((inst) => void (wanted[inst.id] && this.values.push(inst)));
  }

  private edgesTo(to: Block): Site[] {
    this.edges[to.id] ??= times(to.predecessors.length, (at) => ({
      block: to.predecessors[at]!,
      facts: factsOnEdge(to.predecessors[at]!, to),
    }));
    return this.edges[to.id]!;
  }

  /** Returns whether the range of a loop's phi changed. */
  private round(settle: (phi: Inst, old: Range, next: Range) => Range): boolean {
    let changed = false;
    for (const value of this.values) {
      const old = this.ranges[value.id];
      // What comes before the first loop is the same in every round.
      if (old && value.block!.id < this.firstLoop) continue;
      const site = { block: value.block!, facts: [] };
      let next =
        value.op === op.phi
          ? this.incoming(value, old === undefined)
          : (this.given(value) ?? rangeByOperands(value, (arg) => this.within(site, arg, 0)));
      if (isLoopPhi(value)) {
        if (old) next = settle(value, old, next);
        changed ||= !old || !areSame(old, next);
      }
      this.ranges[value.id] = next;
    }
    return changed;
  }

  private incoming({ block, args }: Inst, isFirstRound: boolean): Range {
    const edges = this.edgesTo(block!);
    let all: Range | undefined;
    for (let index = 0; index < edges.length; index++) {
      if (isFirstRound && edges[index]!.block.id >= block!.id) continue;
      const range = this.within(edges[index]!, args[index]!, EDGE_DEPTH);
      all = joined(all ?? range, range);
    }
    return all!;
  }

  /** Works a value out again from `depth` levels of operands, each narrowed by what is known at the site. */
  private within(site: Site, value: Inst, depth: number): Range {
    if (value.block === null) return this.of(value);
    let range = site.seen?.get(value);
    if (range) return range;
    range = this.of(value);
    if (depth > 0 && ruleOf(value)) {
      const again = rangeByOperands(value, (arg) => this.within(site, arg, depth - 1));
      if (again[1] - again[0] <= range[1] - range[0]) range = again;
    }
    for (const { fact, from } of this.facts.get(value) ?? NO_FACTS) {
      if (this.dominators.dominates(from.id, site.block.id)) range = narrowed(range, fact, this);
    }
    for (const fact of site.facts) if (fact.value === value) range = narrowed(range, fact, this);
    site.seen?.set(value, range);
    return range;
  }

  /** An end that has moved goes on to the next place where a test of the loop's may stop it. */
  private widened(phi: Inst, old: Range, next: Range, round: number): Range {
    const [least, most, factor] = joined(old, next);
    if (
      areSame(old, [least, most, factor]) ||
      (old[1] - old[0] + old[2] >= WORDS && factor === old[2] && phi.type === U32)
    )
      return old;
    if (phi.type !== U32 || overBudget("boundsRounds", round)) return anyOf(phi.type);
    const tests = [
      ...(this.facts.get(phi) ?? []).map(({ fact }) => fact),
      ...this.edgesTo(phi.block!).flatMap(({ facts }) => facts),
    ];
    const stops = [-WORDS / 4, 0, WORDS / 4, WORDS / 2 - 1];
    for (const { value, other } of tests) {
      if (value !== phi || !other) continue;
      const [first, last] = signed(this.of(other));
      stops.push(first, first + 1, last - 1, last);
    }
    const lower = least < old[0] ? Math.max(...stops.filter((stop) => stop <= least)) : least;
    const upper = most > old[1] ? Math.min(...stops.filter((stop) => stop >= most)) : most;
    return between(lower, upper, factor);
  }

  /** A counter that stays within a narrow range limits the loop's turns, and so how far another phi can step. */
  private counted(phi: Inst, range: Range): Range {
    const step = stepOf(phi);
    if (!step) return range;
    const turns = phi.block!.phis.reduce((fewest, counter) => {
      const own = stepOf(counter);
      const [least, most] = this.of(counter);
      const isBounded = own?.op === op.constant && most - least < WORDS / 2;
      return isBounded ? Math.min(fewest, Math.floor((most - least) / Math.abs((own.data as number) | 0))) : fewest;
    }, WORDS - 1);
    const start = this.of(phi.args[phi.block!.predecessors[0]!.id < phi.block!.id ? 0 : 1]!);
    const stepped = sum(start, product([0, turns, 1], this.of(step)));
    return stepped[1] - stepped[0] < range[1] - range[0] ? stepped : range;
  }
}

/** What each turn adds to a phi of a loop that has one way in and one way round. */
function stepOf(phi: Inst): Inst | undefined {
  const { predecessors, id } = phi.block!;
  const back = predecessors.findIndex((from) => from.id >= id);
  const next = phi.args[back];
  if (phi.type !== U32 || predecessors.length !== 2 || next?.op !== op.iadd) return undefined;
  return next.args[0] === phi ? next.args[1] : next.args[1] === phi ? next.args[0] : undefined;
}
