import type { Block, Inst } from "../../../ir/inst.js";
import { Effect } from "../../../ir/op.js";
import { op } from "../../../ir/ops/index.js";
import type { WaveReason } from "../../../simt/waves/survey.js";
import { getOrMake } from "../../../support/maps.js";

/** What earlier plans showed of the wave's instructions. It only grows, and a plan is made again whenever it does. */
export class Lessons {
  /** The instructions and branches that need the whole wave, and the reason for the first. */
  readonly waveWide = new Set<Inst>();
  why: WaveReason | null = null;
  /** The `anyLane` tests that get different answers from the awake lanes. */
  readonly votes = new Set<Inst>();
  /** By block, the booleans that a detour changes on one of its edges, so that the direct way does not decide them. */
  readonly unsettled = new Map<Block, { edge: number; value: Inst }[]>();
  /** Nothing spans the whole wave so far, so it is worth showing that its parts may vote by themselves. */
  isNarrow = false;
  count = 0;
  /** How many plans have been built. */
  rounds = 0;

  addWaveWide(inst: Inst, reason: string): void {
    this.why ??= { reason, offset: inst.offset };
    this.waveWide.add(inst);
    this.isNarrow &&= (inst.op.effects & Effect.Predicated) !== 0;
    this.count++;
  }

  /** A vote or a broadcast whose operand was not shown to be uniform. A vote may yet be one that only steers. */
  addRead(read: Inst): void {
    if (read.op !== op.anyLane || this.votes.has(read)) {
      this.addWaveWide(read, "lanes vote on or broadcast a value that may differ");
    }
    this.votes.add(read);
    this.count++;
  }

  addUnsettled(block: Block, edge: number, value: Inst): void {
    getOrMake(this.unsettled, block, () => []).push({ edge, value });
    this.count++;
  }

  forgetWave(): void {
    this.waveWide.clear();
    this.why = null;
  }
}
