/**
 * Which values are the same for all invocations that run an instruction together, in per-thread code.
 *
 * A value varies if an operand does, if it is a phi where the paths from a varying branch meet, or if it is read
 * outside a loop that invocations leave in different turns. The caller names the sources, and so decides whether
 * "all invocations" means a wave or a workgroup.
 */
import type { Func } from "../ir/func.js";
import type { Block, Inst } from "../ir/inst.js";
import { Effect } from "../ir/op.js";
import { overBudget } from "../support/budgets.js";
import { byteTable, intTable } from "../support/tables.js";
import type { Dominators } from "./dominators.js";
import type { Loop, Loops } from "./loops.js";
import { shapeOf } from "./shape.js";
import { Uses } from "./uses.js";

/** Whether a value varies whatever its operands are. */
type VariesAlone = (inst: Inst) => boolean;

export const variesInWave: VariesAlone = (inst) => (inst.op.effects & Effect.Varies) !== 0;

const NO_LABEL = -1;
/** A smaller function has the budget of one with so many blocks. */
const LEAST_BLOCKS = 2048;

export class Uniformity {
  private readonly varies: Uint8Array;
  private readonly partialFlow: Uint8Array;
  private readonly pending: Inst[] = [];
  /** The blocks whose branches vary, and have not been followed yet. */
  private readonly branches: Block[] = [];
  private lastBranch: Block | null = null;
  /** Its region, up to the last block that may have a uniform phi. */
  private unsettled: Block[] = [];
  private readonly loops: Loops;
  private readonly dominators: Dominators;
  private readonly joins: Dominators;
  private readonly uses: Uses;
  /** By block: one more than the id of the last branch whose region held it. */
  private readonly inRegion: Int32Array;
  /** By block of that region: the last point, a target of the branch or a join, that all paths to it share. */
  private readonly labels: Int32Array;
  /** By block: it lies in a region that was given up, where a branch can change nothing more. */
  private readonly givenUp: Uint8Array;
  private visits = 0;
  private readonly leftApart = new Set<Loop>();

  /** `agrees` names the values that are uniform whatever their operands are. */
  constructor(
    private readonly fn: Func,
    variesAlone: VariesAlone = variesInWave,
    private readonly agrees: (inst: Inst) => boolean = () => false,
  ) {
    this.varies = byteTable(fn.idBound);
    this.partialFlow = byteTable(fn.blocks.length);
    this.givenUp = byteTable(fn.blocks.length);
    this.inRegion = intTable(fn.blocks.length);
    this.labels = intTable(fn.blocks.length);
    const shape = shapeOf(fn);
    this.loops = shape.loops;
    this.dominators = shape.dominators;
    this.joins = shape.postDominators;
    this.uses = new Uses(fn);
    for (const parameter of fn.parameters) this.mark(parameter);
    fn.forEachInst((inst) => {
      if (variesAlone(inst)) this.mark(inst);
    });
    this.spread();
    // Outer branches come first, since they may leave the inner ones nothing to do.
    while (this.branches.length > 0) {
      for (const branch of this.branches.splice(0).sort((a, b) => a.id - b.id)) {
        if (!this.givenUp[branch.id] && !this.isSettled(branch)) this.diverge(branch);
        this.spread();
      }
    }
  }

  /** Whether a value, or the choice of a terminator, is uniform where it is made. */
  isUniform(value: Inst): boolean {
    return this.varies[value.id] === 0;
  }

  /** Whether it still is in `block`. After a loop that invocations leave in different turns, each has its own. */
  isUniformAt(value: Inst, block: Block): boolean {
    for (let loop = value.block && this.loops.of(value.block); loop !== null; loop = loop.parent) {
      if (this.leftApart.has(loop) && !this.loops.contains(loop, block)) return false;
    }
    return this.isUniform(value);
  }

  /** Whether invocations may leave a loop in different turns. */
  isLeftApart(loop: Loop): boolean {
    return this.leftApart.has(loop);
  }

  /** Whether all invocations reach a block together, or none does. */
  isUniformFlow(block: Block): boolean {
    return this.partialFlow[block.id] === 0;
  }

  private mark(inst: Inst): void {
    if (this.varies[inst.id] || this.agrees(inst)) return;
    this.varies[inst.id] = 1;
    this.pending.push(inst);
  }

  private spread(): void {
    const { uses, pending } = this;
    for (let inst = pending.pop(); inst; inst = pending.pop()) {
      for (let at = uses.first(inst); at < uses.end(inst); at++) this.mark(uses.users[at]!);
      if (inst.block?.terminator === inst && inst.block.successors.length > 1) this.branches.push(inst.block);
    }
  }

  /** Whether a branch lies in the last region, with only varying phis after it. A chain of early exits is like that. */
  private isSettled(branch: Block): boolean {
    const { lastBranch, unsettled, loops } = this;
    if (lastBranch === null || this.inRegion[branch.id] !== lastBranch.id + 1) return false;
    if (branch.id === this.joins.parent[lastBranch.id] || loops.irreducible || loops.of(branch) !== null) return false;
    while (unsettled.at(-1)?.phis.every(({ id }) => this.varies[id] === 1)) unsettled.pop();
    return unsettled.length === 0 || unsettled.at(-1)!.id <= branch.id;
  }

  /** Follows the paths from a varying branch to where they all meet again. */
  private diverge(branch: Block): void {
    const { labels } = this;
    const region = this.regionAfter(branch);
    const isInRegion = (block: Block): boolean => this.inRegion[block.id] === branch.id + 1;
    const isReached = (from: Block): boolean => from === branch || (isInRegion(from) && labels[from.id] !== NO_LABEL);
    for (const block of region) {
      let label = NO_LABEL;
      for (const from of block.predecessors) {
        if (from.id >= block.id || !isReached(from)) continue;
        const incoming = from === branch ? block.id : labels[from.id]!;
        label = label === NO_LABEL || label === incoming ? incoming : block.id;
      }
      if (label === block.id) this.markPhis(block, isReached);
      if (block.id > branch.id) labels[block.id] = label;
      if (this.loops.irreducible) this.markAll(block);
    }
    for (let loop = this.loops.of(branch); loop !== null && isInRegion(loop.header); loop = loop.parent) {
      const { header } = loop;
      this.markPhis(header, (from) => from.id >= header.id && isReached(from));
      if (this.leftApart.has(loop)) continue;
      if (region.some((block) => !this.loops.contains(loop!, block))) this.leaveApart(loop, region, isInRegion);
    }
    this.lastBranch = branch;
    this.unsettled = region;
    this.visits += region.length;
    if (overBudget("divergenceVisits", this.visits / Math.max(this.fn.blocks.length, LEAST_BLOCKS))) {
      for (const block of region) this.giveUp(block, block.id === this.joins.parent[branch.id]);
    }
  }

  /** Takes the worst that any branch of its region could do to a block. */
  private giveUp(block: Block, isJoin: boolean): void {
    this.markPhis(block);
    if (isJoin) return;
    this.givenUp[block.id] = 1;
    const loop = this.loops.of(block);
    if (loop === null) return;
    this.leftApart.add(loop);
    for (const value of [...block.phis, ...block.insts]) {
      for (const user of this.uses.of(value)) if (!this.loops.contains(loop, user.block!)) this.mark(user);
    }
  }

  /** The blocks between a branch and its post-dominator, with that, in order. */
  private regionAfter(branch: Block): Block[] {
    const { inRegion, fn } = this;
    const end = this.joins.parent[branch.id];
    const region: Block[] = [];
    let [lowest, highest] = [fn.blocks.length, 0];
    for (let block: Block | undefined = branch, next = 0; block !== undefined; block = region[next++]) {
      if (next > 0 && block.id === end) continue;
      if (next > 0) this.partialFlow[block.id] = 1;
      for (const successor of block.successors) {
        if (inRegion[successor.id] === branch.id + 1) continue;
        inRegion[successor.id] = branch.id + 1;
        this.labels[successor.id] = NO_LABEL;
        region.push(successor);
        lowest = Math.min(lowest, successor.id);
        highest = Math.max(highest, successor.id);
      }
    }
    if (highest - lowest > 16 * region.length) return region.sort((a, b) => a.id - b.id);
    let count = 0;
    for (let id = lowest; id <= highest; id++) if (inRegion[id] === branch.id + 1) region[count++] = fn.blocks[id]!;
    return region;
  }

  /** Marks the phis that do not have one operand on all the edges that invocations may come by. */
  private markPhis(block: Block, mayComeFrom: (from: Block) => boolean = () => true): void {
    for (const phi of block.phis) {
      if (this.varies[phi.id]) continue;
      let first: Inst | undefined;
      for (let edge = 0; edge < phi.args.length; edge++) {
        if (!mayComeFrom(block.predecessors[edge]!)) continue;
        first ??= phi.args[edge];
        if (phi.args[edge] !== first) this.mark(phi);
      }
    }
  }

  private markAll(block: Block): void {
    this.markPhis(block);
    for (const inst of block.insts) this.mark(inst);
  }

  /** Invocations leave `loop` in different turns, and so perhaps by different exits. */
  private leaveApart(loop: Loop, region: readonly Block[], isInRegion: (block: Block) => boolean): void {
    this.leftApart.add(loop);
    // What lies on the way out to a stated merge runs in the turn in which an invocation leaves.
    for (const block of this.fn.blocks.slice(loop.header.id, loop.header.merge?.id ?? 0)) {
      if (this.dominators.dominates(loop.header.id, block.id)) this.partialFlow[block.id] = 1;
    }
    const markUsesOutside = (value: Inst): void => {
      if (this.varies[value.id]) return;
      for (let at = this.uses.first(value); at < this.uses.end(value); at++) {
        const user = this.uses.users[at]!;
        if (!this.loops.contains(loop, user.block!)) this.mark(user);
      }
    };
    for (const block of region) {
      if (this.loops.contains(loop, block)) continue;
      // Those that enter another loop and those that go round it do not meet at its header.
      this.markPhis(block, (from) => isInRegion(from) && from.id < block.id);
      this.markPhis(block, (from) => isInRegion(from) && from.id >= block.id);
    }
    for (let id = loop.header.id; id <= loop.lastId; id++) {
      const block = this.fn.blocks[id]!;
      if (!this.loops.contains(loop, block)) continue;
      block.phis.forEach(markUsesOutside);
      block.insts.forEach(markUsesOutside);
    }
  }
}
