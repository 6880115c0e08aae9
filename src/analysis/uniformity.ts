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
import { byteTable } from "../tables.js";
import { Dominators, postDominators } from "./dominators.js";
import { type Loop, Loops } from "./loops.js";
import { Uses } from "./uses.js";

/** Whether a value varies whatever its operands are. */
export type VariesAlone = (inst: Inst) => boolean;

export const variesInWave: VariesAlone = (inst) => (inst.op.effects & Effect.Varies) !== 0;

export class Uniformity {
  private readonly varies: Uint8Array;
  private readonly partialFlow: Uint8Array;
  private readonly pending: Inst[] = [];
  private readonly loops: Loops;
  private readonly joins: Dominators;
  private readonly uses: Uses;
  private readonly leftApart = new Set<Loop>();

  /** The blocks must be in reverse postorder. `agrees` names the values that are uniform whatever their operands are. */
  constructor(
    private readonly fn: Func,
    variesAlone: VariesAlone = variesInWave,
    private readonly agrees: (inst: Inst) => boolean = () => false,
  ) {
    this.varies = byteTable(fn.idBound);
    this.partialFlow = byteTable(fn.blocks.length);
    this.loops = new Loops(fn.blocks, new Dominators(fn.blocks));
    this.joins = postDominators(fn.blocks);
    this.uses = new Uses(fn);
    for (const parameter of fn.parameters) this.mark(parameter);
    fn.forEachInst((inst) => {
      if (variesAlone(inst)) this.mark(inst);
    });
    for (let inst = this.pending.pop(); inst; inst = this.pending.pop()) {
      for (const user of this.uses.of(inst)) this.mark(user);
      if (inst.block?.terminator === inst && inst.block.successors.length > 1) this.diverge(inst.block);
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

  /** Whether all invocations reach a block together, or none does. */
  isUniformFlow(block: Block): boolean {
    return this.partialFlow[block.id] === 0;
  }

  private mark(inst: Inst): void {
    if (this.varies[inst.id] || this.agrees(inst)) return;
    this.varies[inst.id] = 1;
    this.pending.push(inst);
  }

  /** Follows the paths from a varying branch to where they all meet again. */
  private diverge(branch: Block): void {
    const region = this.regionAfter(branch);
    // Each block is labelled with the last point, a target of the branch or a join, that all paths to it share.
    const labels = new Map<Block, Block>();
    for (const block of region) {
      let label: Block | undefined;
      for (const from of block.predecessors) {
        if (from.id >= block.id) continue;
        const incoming = from === branch ? block : labels.get(from);
        if (label !== undefined && incoming !== undefined && incoming !== label) {
          label = block;
        }
        label ??= incoming;
      }
      if (label === block) this.markPhis(block, (from) => from === branch || labels.has(from));
      if (label !== undefined && block.id > branch.id) labels.set(block, label);
      if (this.loops.irreducible) this.markAll(block);
    }
    for (let loop = this.loops.of(branch); loop !== null; loop = loop.parent) {
      if (!region.includes(loop.header)) break;
      const { header } = loop;
      this.markPhis(header, (from) => from.id >= header.id && (from === branch || labels.has(from)));
      if (region.some((block) => !this.loops.contains(loop!, block))) this.leaveApart(loop, region);
    }
  }

  /** The blocks between a branch and its post-dominator, with that, in order. */
  private regionAfter(branch: Block): Block[] {
    const end = this.joins.parent[branch.id];
    const region = new Set(branch.successors);
    for (const block of region) {
      if (block.id === end) continue;
      this.partialFlow[block.id] = 1;
      for (const next of block.successors) region.add(next);
    }
    return [...region].sort((a, b) => a.id - b.id);
  }

  /** Marks the phis that do not have one operand on all the edges that invocations may come by. */
  private markPhis(block: Block, mayComeFrom: (from: Block) => boolean = () => true): void {
    for (const phi of block.phis) {
      const operands = phi.args.filter((_, edge) => mayComeFrom(block.predecessors[edge]!));
      if (operands.some((operand) => operand !== operands[0])) this.mark(phi);
    }
  }

  private markAll(block: Block): void {
    this.markPhis(block);
    for (const inst of block.insts) this.mark(inst);
  }

  /** Invocations leave `loop` in different turns, and so perhaps by different exits. */
  private leaveApart(loop: Loop, region: readonly Block[]): void {
    if (this.leftApart.has(loop)) return;
    this.leftApart.add(loop);
    const markUsesOutside = (value: Inst): void => {
      for (const user of this.uses.of(value)) if (!this.loops.contains(loop, user.block!)) this.mark(user);
    };
    const inRegion = new Set(region);
    for (const block of region) {
      if (this.loops.contains(loop, block)) continue;
      // Those that enter another loop and those that go round it do not meet at its header.
      this.markPhis(block, (from) => inRegion.has(from) && from.id < block.id);
      this.markPhis(block, (from) => inRegion.has(from) && from.id >= block.id);
    }
    for (let id = loop.header.id; id < this.fn.blocks.length; id++) {
      const block = this.fn.blocks[id]!;
      if (!this.loops.contains(loop, block)) continue;
      block.phis.forEach(markUsesOutside);
      block.insts.forEach(markUsesOutside);
    }
  }
}
