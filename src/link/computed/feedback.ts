/** Transform feedback as compute: one stage finds where each record's primitives go, and the next copies them there. */
import type { Builder } from "../../ir/builder.js";
import type { Inst } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import { groupBy } from "../../support/maps.js";
import { divided, drawValue, forRange, onWords, product, sum } from "../arithmetic.js";
import type { Capture } from "../captures.js";
import type { HostStage } from "../stage.js";
import type { Word } from "../words.js";
import { computeStage, invocationIndex, isFirstInvocation, ONE_GROUP, scan } from "./launch.js";
import { Header, type StreamLayout, type WorkLayout } from "./work.js";

/** The counters start with each buffer's offset. Then each stream has the primitives that it wrote, and all that it made. */
const STREAM_COUNTERS = 4;

type Buffers = [buffer: number, words: [Word, Capture][]][];

export function feedbackStages(layout: WorkLayout, geometry: HostStage): HostStage[] {
  const byStream = groupBy(geometry.captures, ([, { stream }]) => stream);
  const captured = layout.streams.flatMap((stream): [StreamLayout, Buffers][] => {
    const words = byStream.get(stream.stream);
    return words ? [[stream, [...groupBy(words, ([, { buffer }]) => buffer)]]] : [];
  });
  geometry.captures = new Map();
  // Every run of a stage that only hands its primitive on emits as many.
  const each = geometry.origin && !layout.restarts ? layout.emitted.primitives : undefined;
  return captured.length === 0 ? [] : [countStage, copyStage].map((make) => make(layout, geometry, captured, each));
}

function countStage(
  layout: WorkLayout,
  beside: HostStage,
  captured: [StreamLayout, Buffers][],
  each?: number,
): HostStage {
  const [stage, b] = computeStage("feedback-offsets", beside, ONE_GROUP);
  const work = layout.bind(stage, { kind: "work" }, true);
  const counters = layout.bind(stage, { kind: "counters" }, true);
  const records = layout.recordCount(b);
  for (const [{ stream, count, earlier }, buffers] of captured) {
    const countOf = (record: Inst): Inst => work.load(b, layout.recordAt(b, record), count);
    const note = (record: Inst, before: Inst): void => work.store(b, before, layout.recordAt(b, record), earlier);
    const made = each === undefined ? scan(b, stage, records, op.iadd, countOf, note) : product(b, records, each);
    b.ifThen(isFirstInvocation(b, stage), () => {
      const rooms = buffers.map(([buffer, words]) => {
        const [start, end] = [counters.load(b, buffer), drawValue(b, `feedbackSizes.${buffer}`)];
        const bytes = words[0]![1].stride * layout.emitted.corners;
        return { buffer, start, bytes, room: divided(b, b.op(op.isub, b.op(op.umax, end, start), start), bytes)[0] };
      });
      const fitting = rooms.reduce((least, { room }) => b.op(op.umin, least, room), made);
      for (const { buffer, start, bytes } of rooms) {
        work.store(b, start, Header.starts + buffer);
        counters.store(b, sum(b, start, product(b, fitting, bytes)), buffer);
      }
      work.store(b, fitting, Header.fitting + stream);
      counters.store(b, fitting, STREAM_COUNTERS + 2 * stream);
      counters.store(b, made, STREAM_COUNTERS + 2 * stream + 1);
    });
  }
  b.terminate(op.return);
  return stage;
}

function copyStage(
  layout: WorkLayout,
  beside: HostStage,
  captured: [StreamLayout, Buffers][],
  each?: number,
): HostStage {
  const [stage, b] = computeStage("feedback", beside, { vertices: 0, primitives: layout.invocations, constant: 0 });
  const work = layout.bind(stage, { kind: "work" });
  const id = invocationIndex(b, stage);
  const corners = (b: Builder, primitives: Inst): Inst => product(b, primitives, layout.emitted.corners);
  b.ifThen(b.op(op.ult, id, layout.recordCount(b)), () => {
    const record = layout.recordAt(b, id);
    for (const [stream, buffers] of captured) {
      const earlier = each === undefined ? work.load(b, record, stream.earlier) : product(b, id, each);
      const room = b.op(op.isub, b.op(op.umax, work.load(b, Header.fitting + stream.stream), earlier), earlier);
      const count = b.op(op.umin, work.load(b, record, stream.count), room);
      forRange(b, [b.u32(0), corners(b, count)], [], (corner) => {
        const from = layout.cornerAt(b, work, record, stream, corner);
        const vertex = sum(b, corners(b, earlier), corner);
        for (const [index, words] of buffers) {
          const buffer = layout.bind(stage, { kind: "feedback", index }, true);
          const start = onWords(b, op.lshr, work.load(b, Header.starts + index), 2);
          for (const [word, { offset, stride }] of words) {
            buffer.store(
              b,
              work.load(b, from, stream.words.indexOf(word)),
              start,
              product(b, vertex, stride / 4),
              offset / 4,
            );
          }
        }
        return [];
      });
    }
  });
  b.terminate(op.return);
  return stage;
}
