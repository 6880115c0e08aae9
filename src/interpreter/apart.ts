/**
 * Runs the invocations of one subgroup as far apart as Vulkan lets them be. Each goes on alone, in seeded turns, until it
 * needs the others: at a subgroup operation or a barrier, or at the back edge of a loop that holds one. When all wait,
 * those at the earliest place go on together, so they are the ones that would have been together in lock step.
 */
import type { Scalar } from "../ir/bits.js";
import { successorIndex } from "../ir/cfg.js";
import type { Func } from "../ir/func.js";
import type { Block, Inst } from "../ir/inst.js";
import { Effect } from "../ir/op.js";
import { op } from "../ir/ops/index.js";
import { getOrMake } from "../support/maps.js";
import type { Program } from "./program.js";
import type { Invocation, Lanes } from "./steps/step.js";
import { copyPhis, type Pause, Subgroup } from "./subgroup.js";

interface Walker {
  readonly alone: [Invocation];
  block: Block;
  /** The next instruction in the block. */
  at: number;
  /** See `BlockOrder`. It is fractional at a back edge. */
  place: number;
}

const needsOthers = (inst: Inst): boolean => inst.op === op.call || (inst.op.effects & Effect.Convergent) !== 0;

/** The most blocks in one invocation's turn. */
const TURNS = [1, 4, 256];

export class ApartSubgroup extends Subgroup {
  /** By a loop's header. */
  private readonly loopsWait = new Map<Block, boolean>();

  constructor(
    program: Program,
    invocations: Lanes,
    private seed: number,
  ) {
    super(program, invocations);
  }

  override *run(fn: Func, lanes: Lanes = this.invocations, call: Inst | null = null): Generator<Pause, void> {
    let free = lanes.map((invocation): Walker => ({ alone: [invocation], block: fn.blocks[0]!, at: 0, place: 0 }));
    let waiting: Walker[] = [];
    for (;;) {
      const turn = TURNS[this.choose(TURNS.length)]!;
      while (free.length > 0) {
        const index = this.choose(free.length);
        const state = this.advance(fn, free[index]!, turn, call);
        if (state === "waits") waiting.push(free[index]!);
        if (state !== "free") free.splice(index, 1);
        if (this.hasHadTurn()) yield null;
      }
      if (waiting.length === 0) return;
      const { block, at, place } = waiting.reduce((a, b) => ((a.place - b.place || a.at - b.at) <= 0 ? a : b));
      const isFirst = (walker: Walker): boolean => walker.place === place && walker.at === at;
      [free, waiting] = [waiting.filter(isFirst), waiting.filter((walker) => !isFirst(walker))];
      if (!Number.isInteger(place)) continue;
      const together = free.map(({ alone }) => alone[0]).sort((a, b) => a.lane - b.lane);
      const step = this.program.codeOf(fn, block).steps[at]!;
      if (typeof step === "function") step(together);
      else yield* this.wait(step, together);
      for (const walker of free) walker.at++;
    }
  }

  private choose(count: number): number {
    this.seed = (Math.imul(this.seed, 0x2c9277b5) + 0x6b43a9b5) >>> 0;
    return Math.floor((this.seed / 2 ** 32) * count);
  }

  private advance(fn: Func, walker: Walker, blocks: number, call: Inst | null): "free" | "waits" | "ended" {
    const { program } = this;
    for (let left = blocks; left > 0; left--) {
      const { block, alone } = walker;
      const { steps, edges, place } = program.codeOf(fn, block);
      walker.place = place;
      for (; walker.at < steps.length; walker.at++) {
        const step = steps[walker.at]!;
        if (typeof step !== "function" || needsOthers(block.insts[walker.at]!)) return "waits";
        step(alone);
      }
      this.count(steps.length + 1, 1);
      const terminator = block.terminator!;
      if (edges.length === 0) {
        this.leave(terminator, alone, call);
        return "ended";
      }
      const chooser = (): Scalar => alone[0].registers[program.slot(terminator.args[0]!)] as Scalar;
      const edge = edges[edges.length === 1 ? 0 : successorIndex(terminator, chooser())]!;
      copyPhis(edge, alone);
      [walker.block, walker.at, walker.place] = [edge.target, 0, edge.place];
      if (!Number.isInteger(edge.place) && this.loopWaits(fn, edge.target, edge.place)) return "waits";
    }
    return "free";
  }

  private loopWaits(fn: Func, header: Block, end: number): boolean {
    const placeOf = (block: Block): number => this.program.codeOf(fn, block).place;
    return getOrMake(this.loopsWait, header, () =>
      fn.blocks.some(
        (block) => block.insts.some(needsOthers) && placeOf(block) >= placeOf(header) && placeOf(block) < end,
      ),
    );
  }
}
