/** The geometry stage as compute: each invocation fills a record with its vertices, and the corners of its primitives. */
import { Builder } from "../../ir/builder.js";
import { op } from "../../ir/ops/index.js";
import { rewriteOps } from "../../ir/rewrite.js";
import { BuiltIn } from "../../spirv-binary/enums.js";
import { chosen, divided, drawValue, onWords, product, sum } from "../arithmetic.js";
import { assemblePrimitives, Kept, settle } from "../assemble.js";
import type { HostStage } from "../stage.js";
import { builtInOf } from "../words.js";
import { placesOf } from "./assembly.js";
import { becomeCompute, invocationIndex } from "./launch.js";
import { Header, type StreamLayout, type WorkLayout } from "./work.js";

export function computePrimitives(layout: WorkLayout, stage: HostStage): void {
  const { fn, primitiveVertices } = stage;
  const { emitted, streams } = layout;
  const work = layout.bind(stage, { kind: "work" }, true);
  const ends = fn.blocks.filter(({ terminator }) => terminator!.op === op.return).map(({ terminator }) => terminator!);
  const invocations = { vertices: 0, primitives: layout.invocations, constant: 0 };
  const own = becomeCompute(stage, "primitives", invocations, (b, only) => {
    const id = invocationIndex(b, stage);
    only(b.op(op.ult, id, layout.recordCount(b)));
    const record = layout.recordAt(b, id);
    const [whole, invocation] = divided(b, id, layout.invocations);
    const [instance, primitive] = divided(b, whole, layout.primitivesOf(b, drawValue(b, "vertexCount")));
    if (layout.restarts) {
      for (const { count } of streams) work.store(b, b.u32(0), record, count);
      only(b.op(op.ult, primitive, work.load(b, Header.primitives)));
    }
    const first = product(b, instance, drawValue(b, "vertexCount"));
    const vertices = placesOf(b, layout, work, primitive).map((place) => layout.vertexAt(b, sum(b, first, place)));
    return { record, invocation, primitive, vertices };
  });
  rewriteOps(fn, op.input, ({ args: [vertex], data: word }, b) => {
    if (!vertex) return builtInOf(word as number) === BuiltIn.PrimitiveId ? own.primitive : own.invocation;
    return work.load(b, chosen(b, vertex, own.vertices), layout.vertexWords.indexOf(word as number));
  });

  const kept = new Kept();
  const layoutOf = (stream: number): StreamLayout => streams.find((each) => each.stream === stream)!;
  assemblePrimitives(stage, primitiveVertices, layout.pipeline.state.provokingLast ?? false, kept, {
    vertex(b, values, stream, add) {
      const slot = kept.count(b, "vertices");
      // The hardware drops those past the most that the shader declares.
      b.ifThen(onWords(b, op.ult, slot, emitted.vertices), () => {
        const start = sum(b, own.record, product(b, slot, emitted.words), emitted.start);
        for (const [word, bits] of values) work.store(b, bits, start, layoutOf(stream).words.indexOf(word));
        add([slot]);
      });
    },
    primitive(b, corners, stream) {
      const first = product(b, kept.count(b, `primitives${stream}`), emitted.corners);
      for (const [at, [slot]] of corners.entries())
        work.store(b, slot!, own.record, first, layoutOf(stream).corners + at);
    },
  });
  const b = new Builder(fn);
  for (const end of ends) {
    b.block = end.block!;
    for (const { stream, count } of streams) work.store(b, kept.get(b, `primitives${stream}`), own.record, count);
  }
  settle(stage, kept);
}
