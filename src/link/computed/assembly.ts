/** Which of a draw's vertices make each primitive, as the input assembler would have it. */
import type { Builder } from "../../ir/builder.js";
import type { Inst } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import { times } from "../../support/lists.js";
import { divided, drawValue, onWords, product, sum, type Term } from "../arithmetic.js";
import type { HostStage } from "../stage.js";
import { computeStage, isFirstInvocation, ONE_GROUP, scan } from "./launch.js";
import { Header, type WordBuffer, type WorkLayout } from "./work.js";

export function indexAt(b: Builder, indices: WordBuffer, bits: number, place: Inst): [index: Inst, restarts: Inst] {
  const [word, part] = divided(b, sum(b, drawValue(b, "firstIndex"), place), 32 / bits);
  const shifted = b.op(op.lshr, indices.loadChecked(b, word), product(b, part, bits));
  const index = onWords(b, op.bitAnd, shifted, 2 ** bits - 1);
  return [index, onWords(b, op.ieq, index, 2 ** bits - 1)];
}

/** Fills the table of restarts, which all the instances share. */
export function restartStage(layout: WorkLayout, beside: HostStage): HostStage {
  const [stage, b] = computeStage("restarts", beside, ONE_GROUP);
  const indices = layout.bind(stage, { kind: "indices" });
  const work = layout.bind(stage, { kind: "work" }, true);
  const count = drawValue(b, "vertexCount");
  const startAfter = (place: Inst): Inst =>
    b.select(indexAt(b, indices, layout.pipeline.state.indexBits!, place)[1], sum(b, place, 1), b.u32(0));
  scan(b, stage, count, op.umax, startAfter, (place, earlier, own) =>
    work.store(b, b.op(op.umax, earlier, own), layout.restartAt(b, place)),
  );
  // Each invocation reads only the starts that it has written.
  const endsPrimitive = (place: Inst): Inst => {
    const length = b.op(op.isub, sum(b, place, 1), work.load(b, layout.restartAt(b, place)));
    const shorter = b.op(op.isub, length, onWords(b, op.umin, length, 1));
    return b.op(op.isub, layout.primitivesOf(b, length), layout.primitivesOf(b, shorter));
  };
  const total = scan(b, stage, count, op.iadd, endsPrimitive, (place, earlier, ends) =>
    b.ifThen(onWords(b, op.ine, ends, 0), () => work.store(b, place, layout.restartAt(b, earlier), 1)),
  );
  b.ifThen(isFirstInvocation(b, stage), () => work.store(b, total, Header.primitives));
  b.terminate(op.return);
  return stage;
}

/** The places in the draw of a primitive's vertices, in the order in which a geometry shader gets them. */
export function placesOf(b: Builder, layout: WorkLayout, work: WordBuffer, primitive: Inst): Inst[] {
  const { firstVertices, assembly, restarts } = layout;
  const { topology, provokingLast } = layout.pipeline.state;
  const count = drawValue(b, "vertexCount");
  const startAt = (place: Inst): Inst => (restarts ? work.load(b, layout.restartAt(b, place)) : b.u32(0));
  const end = restarts
    ? work.load(b, layout.restartAt(b, primitive), 1)
    : sum(b, product(b, primitive, assembly.step), firstVertices - 1);
  const start = startAt(end);
  const first = sum(b, end, 1 - firstVertices);
  const after = (...steps: Term[]): Inst[] => steps.map((step) => sum(b, first, step));
  const isOdd = onWords(b, op.ine, onWords(b, op.bitAnd, b.op(op.isub, first, start), assembly.step), 0);
  const wound = (even: Inst[], odd: Inst[]): Inst[] => even.map((place, at) => b.select(isOdd, odd[at]!, place));

  if (topology === "triangle-fan") return provokingLast ? [start, ...after(1, 2)] : [...after(1, 2), start];
  if (topology === "triangle-strip") return wound(after(0, 1, 2), provokingLast ? after(1, 0, 2) : after(0, 2, 1));
  if (topology !== "triangle-strip-adjacency") return after(...times(firstVertices, (step) => step));
  // A strip's ends have their own neighbours.
  const next = sum(b, end, 2);
  const goesOn = b.and(b.op(op.ult, next, count), b.op(op.ieq, startAt(b.op(op.umin, next, sum(b, count, -1))), start));
  const behind = b.select(b.op(op.ieq, first, start), b.u32(1), b.u32(-2));
  const ahead = b.select(goesOn, b.u32(6), b.u32(5));
  const odd = provokingLast ? after(2, behind, 0, 3, 4, ahead) : after(0, 3, 4, ahead, 2, behind);
  return wound(after(0, behind, 2, ahead, 4, 3), odd);
}
