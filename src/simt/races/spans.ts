/** The least and the greatest that a word can be. Few pairs of accesses need that, so it is worked out on demand. */
import { shapeOf } from "../../analysis/shape.js";
import type { Func } from "../../ir/func.js";
import { ACCESS_OPS } from "../../ir/guest.js";
import { possibleBits } from "../../ir/identities/integer.js";
import { hasBits } from "../../ir/identities/rule.js";
import type { Block, Inst } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import { type Fact, factsOnEdge, narrowed } from "../../resources/trace/facts.js";
import { between, rangeOf, type Span, unsigned } from "../../resources/trace/ranges.js";
import { BUDGETS } from "../../support/budgets.js";
import { getOrMake } from "../../support/maps.js";
import type { MemoryObjects } from "./objects.js";
import type { Threads } from "./threads.js";

export const ANY_WORD: Span = [0, 2 ** 32 - 1];

export class Spans {
  /** Of phis, and of the values that have a table. */
  private readonly known = new Map<Inst, Span>();
  private readonly facts = new Map<Block, Fact[]>();
  private openPhis = 0;

  constructor(
    private readonly fn: Func,
    private readonly threads: Threads,
    private readonly objects: MemoryObjects,
  ) {}

  of(value: Inst, facts: readonly Fact[] = []): Span {
    return rangeOf(value, BUDGETS.rangeDepth, (part, byOperands) => {
      let range = between(...(this.known.get(part) ?? this.ofWhole(part) ?? byOperands()));
      for (const fact of facts)
        if (fact.value === part) range = narrowed(range, fact, { of: (other) => between(...this.of(other)) });
      return [unsigned(range)[0], unsigned(range)[1]];
    });
  }

  /** What the nearest branches that lead to a block say. */
  factsIn(block: Block): Fact[] {
    return getOrMake(this.facts, block, () => {
      const [facts, { parent }] = [[] as Fact[], shapeOf(this.fn).dominators];
      for (let { id } = block, left = BUDGETS.rangeDepth; id > 0 && left-- > 0; id = parent[id]!) {
        const inner = this.fn.blocks[id]!;
        if (inner.predecessors.length === 1) facts.push(...factsOnEdge(inner.predecessors[0]!, inner));
      }
      return facts;
    });
  }

  private ofWhole(value: Inst): Span | undefined {
    if (value.op === op.phi) return this.openPhis < BUDGETS.racePhiDepth ? this.ofPhi(value) : ANY_WORD;
    if (value.op === op.groupId) return [0, this.objects.lastGroup()];
    if (ACCESS_OPS.has(value.op) && hasBits(value.args[0]!, 1)) return [0, possibleBits(value) >>> 0];
    const table = this.threads.tableOf(value);
    const words = table && new Uint32Array(table);
    if (words) this.known.set(value, [Math.min(...words), Math.max(...words)]);
    return this.known.get(value);
  }

  /** By induction: a loop's phi stays in a range that holds its start, if each turn that begins there ends there. */
  private ofPhi(phi: Inst): Span {
    const { known } = this;
    const block = phi.block!;
    const arriving = (isBack: boolean, start: Span): Span =>
      block.predecessors.reduce((all, from, edge): Span => {
        if (from.id >= block.id !== isBack || all[1] - all[0] === ANY_WORD[1]) return all;
        const [least, most] = this.of(phi.args[edge]!, [...factsOnEdge(from, block), ...this.factsIn(from)]);
        return [Math.min(all[0], least), Math.max(all[1], most)];
      }, start);
    this.openPhis++;
    const before = known.set(phi, ANY_WORD).size;
    const start = arriving(false, [Infinity, 0]);
    for (const guess of [[0, start[1]], [start[0], 2 ** 30], ANY_WORD] as Span[]) {
      known.set(phi, guess);
      const span = arriving(true, start);
      known.set(phi, span);
      if (span[0] >= guess[0] && span[1] <= guess[1]) break;
      // What was found meanwhile rests on the guess.
      for (const value of [...known.keys()].slice(before)) known.delete(value);
    }
    this.openPhis--;
    return known.get(phi)!;
  }
}
