/** The vertex stage that draws the records, as a plain list. What a record has room for and lacks falls outside the viewport. */
import type { ComputedDraw } from "../../host/reflection.js";
import type { Inst } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import { U32 } from "../../ir/types.js";
import { BuiltIn } from "../../spirv-binary/enums.js";
import { chosen, divided, drawValue, onWords, product, sum } from "../arithmetic.js";
import { LAYER, maskedViewports, placeVertex, VIEWPORT, VIEWPORT_MASK } from "../fixed/viewports.js";
import { isOfPrimitive } from "../generated.js";
import { HostStage } from "../stage.js";
import { bitsOf, builtInInput, finish, type Values } from "../values.js";
import { POSITION } from "../words.js";
import type { WorkLayout } from "./work.js";

const LISTS = ["points", "lines", "triangles"] as const;
const OUTSIDE = [1e6, 1e6, 0, 1];

/** Also says in the pipeline's `draw` how to draw it. */
export function drawStage(layout: WorkLayout, geometry: HostStage, reason: string): HostStage {
  const { pipeline, emitted } = layout;
  const { features, state } = pipeline;
  const stream = layout.streams[0]!;
  const viewports = stream.words.includes(VIEWPORT_MASK) ? maskedViewports(pipeline) : undefined;
  const copies = Math.max(viewports?.length ?? 1, 1);
  const [stage, b] = HostStage.generated("vertex", [], geometry);
  stage.numbersPrimitives = true;
  const work = layout.bind(stage, { kind: "work" });
  const [ofCopy, corner] = divided(b, builtInInput(b, BuiltIn.VertexIndex), emitted.corners);
  const [ofAll, copy] = divided(b, ofCopy, copies);
  const [id, primitive] = divided(b, ofAll, emitted.primitives);
  const record = layout.recordAt(b, id);

  const repeats: NonNullable<ComputedDraw["repeats"]> = [];
  const values: Values = new Map();
  const load = (): Inst[] => {
    const [own, provoking] = [corner, state.provokingLast ? emitted.corners - 1 : 0].map((at) =>
      layout.cornerAt(b, work, record, stream, sum(b, product(b, primitive, emitted.corners), at)),
    );
    for (const [at, word] of stream.words.entries()) {
      if (!geometry.captures.has(word))
        values.set(word, work.load(b, isOfPrimitive(pipeline, word) ? provoking! : own!, at));
    }
    let isDrawn = b.bool(true);
    if (viewports) {
      const viewport = chosen(
        b,
        copy,
        (viewports.length > 0 ? viewports : [31]).map((each) => b.u32(each)),
      );
      isDrawn = onWords(b, op.ine, onWords(b, op.ubfe, values.get(VIEWPORT_MASK)!, viewport, 1), 0);
      values.set(VIEWPORT, viewport).delete(VIEWPORT_MASK);
    }
    placeVertex(pipeline, values, b);
    if (values.has(LAYER) && !features.shaderOutputLayer) repeats.push("layer");
    if (values.has(VIEWPORT) && !(features.shaderOutputViewportIndex && features.multiViewport))
      repeats.push("viewport");
    for (const name of repeats) {
      isDrawn = b.and(isDrawn, b.op(op.ieq, values.get(name === "layer" ? LAYER : VIEWPORT)!, drawValue(b, name)));
    }
    for (const [axis, word] of POSITION.entries()) {
      values.set(word, b.select(isDrawn, b.bitcast(U32, bitsOf(b, values, word)), outside(axis)));
    }
    return [...values.values()].map((value) => b.bitcast(U32, value));
  };
  const outside = (axis: number): Inst => b.bitcast(U32, b.f32(OUTSIDE[axis] ?? 0));
  const results = b.ifElse(b.op(op.ult, primitive, work.load(b, record, stream.count)), load, () =>
    [...values.keys()].map((word) => outside(POSITION.indexOf(word))),
  );
  finish(b, new Map([...values.keys()].map((word, at) => [word, results[at]!])));
  b.terminate(op.return);

  pipeline.draw.topology = LISTS[emitted.corners - 1];
  pipeline.draw.computed = {
    reason,
    primitives: { first: layout.firstVertices, step: layout.assembly.step },
    workBytes: layout.bytes,
    vertices: {
      vertices: 0,
      primitives: layout.invocations * emitted.primitives * copies * emitted.corners,
      constant: 0,
    },
    ...(repeats.length > 0 && { repeats }),
  };
  return stage;
}
