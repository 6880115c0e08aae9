/** The graphics engine's transform feedback, and the counters that queries report. */
import type { FeedbackBuffer } from "../../../src/guests/maxwell/state.js";
import type { JobData, JobDraw } from "../../../src/jobs/job.js";
import { times } from "../../../src/support/lists.js";
import { bytesOf, wordsOf } from "../bytes.js";
import type { GpuMemory } from "./memory.js";
import { Graphics, NotModelled, type Registers } from "./methods.js";
import type { JobResources } from "./resources.js";

const bufferAt = (index: number): number => Graphics.FeedbackBuffers + 32 * index;
const offsetAt = (index: number): number => bufferAt(index) + 16;

function isBound(registers: Registers, index: number): boolean {
  return registers.word(Graphics.StreamOutput) !== 0 && registers.word(bufferAt(index)) !== 0;
}

export function feedbackLayouts(registers: Registers): (FeedbackBuffer | null)[] {
  return times(4, (index) => {
    const [stream, count, stride] = registers.four(Graphics.FeedbackLayouts + 16 * index, "word");
    const attributes = [...new Uint8Array(registers.words.buffer, Graphics.FeedbackAttributes + 128 * index, count)];
    return isBound(registers, index) && count > 0 ? { stream, stride, attributes } : null;
  });
}

/** By bits 23 to 27 of a query. */
const Report = { needed: 0x0d, written: 0x0b, generated: 0x12, offset: 0x1a } as const;

export class Feedback {
  /** For each stream, the primitives that were written, and then all that were made. */
  private readonly totals = new Array<number>(8).fill(0);
  /** A draw has made primitives that nothing counted. */
  private isUncounted = false;
  /** The streams with a query of all their primitives under way. */
  private readonly counting = new Set<number>();

  constructor(
    private readonly memory: GpuMemory,
    private readonly registers: Registers,
  ) {}

  /** The draw's part, which `count` takes once it has run. */
  bind(resources: JobResources): Pick<JobDraw, "feedback" | "feedbackCounters"> {
    const { registers } = this;
    const count = feedbackLayouts(registers).findLastIndex(Boolean) + 1;
    this.isUncounted ||= count === 0;
    if (count === 0) return {};
    const feedback = times(count, (index) => {
      const [address, size] = [registers.address(bufferAt(index) + 4), registers.word(bufferAt(index) + 12)];
      return isBound(registers, index)
        ? resources.load({}, [{ address, pitch: size, bytes: size, count: 1 }])
        : { bytes: new Uint8Array(4) };
    });
    const counters = Uint32Array.from(
      times(12, (at) => (at < 4 && isBound(registers, at) ? registers.word(offsetAt(at)) : 0)),
    );
    return { feedback, feedbackCounters: { bytes: bytesOf(counters) } };
  }

  count({ feedbackCounters }: JobDraw, contents: ReadonlyMap<JobData, Uint8Array>): void {
    const bytes = feedbackCounters && contents.get(feedbackCounters);
    for (const [at, value] of bytes ? wordsOf(bytes).entries() : []) {
      if (at >= 4) this.totals[at - 4]! += value;
      else if (isBound(this.registers, at)) this.registers.words[offsetAt(at) / 4] = value;
    }
  }

  /** Writes what the query in the registers asks for. Any other gets only its sequence number. */
  report(): void {
    const { registers, totals } = this;
    const [sequence, query] = [registers.word(Graphics.Query + 8), registers.word(Graphics.QueryStart)];
    const [kind, index] = [(query >> 23) & 31, (query >> 5) & 3];
    if (kind === Report.generated) {
      const isEnd = this.counting.delete(index);
      if (isEnd && this.isUncounted) throw new NotModelled("primitives that are counted and not captured");
      if (!isEnd) this.counting.add(index);
      this.isUncounted = false;
    }
    const answers: Record<number, number[]> = {
      [Report.offset]: [sequence, registers.word(offsetAt(index))],
      [Report.written]: [totals[2 * index]!, 0],
      [Report.needed]: [totals[2 * index + 1]!, 0],
      [Report.generated]: [totals[2 * index + 1]!, 0],
    };
    this.memory.write(registers.address(Graphics.Query), bytesOf(Uint32Array.from(answers[kind] ?? [sequence])));
  }
}
