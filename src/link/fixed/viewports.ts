/** What lies between the last stage and the rasteriser: masks of viewports, their swizzles, and their transform. */
import { ASSUMED } from "../../host/assumptions.js";
import type { Builder } from "../../ir/builder.js";
import { possibleBits } from "../../ir/identities/integer.js";
import type { Inst } from "../../ir/inst.js";
import { annotation } from "../../ir/module.js";
import { op } from "../../ir/ops/index.js";
import { F32 } from "../../ir/types.js";
import { BuiltIn, ExecutionMode } from "../../spirv-binary/enums.js";
import { times } from "../../support/lists.js";
import { chosen, drawValue, onFloats, onWords, sum } from "../arithmetic.js";
import { assemblePrimitives, Kept, settle } from "../assemble.js";
import type { Pipeline } from "../pipeline.js";
import type { HostStage } from "../stage.js";
import { MOST_VIEWPORTS } from "../state.js";
import { bitsOf, finish, type Values, valuesOf } from "../values.js";
import { builtInWord, POSITION } from "../words.js";

export const LAYER = builtInWord(BuiltIn.Layer);
export const VIEWPORT = builtInWord(BuiltIn.ViewportIndex);
export const VIEWPORT_MASK = builtInWord(BuiltIn.ViewportMaskNV);
const POINT_SIZE = builtInWord(BuiltIn.PointSize);
const UNSWIZZLED = "+x+y+z+w";

/** Those that the last stage's mask may name. */
export function maskedViewports(pipeline: Pipeline): number[] {
  const masks = pipeline.last!.fn.withOp(op.outputs).flatMap((inst) => valuesOf(inst).get(VIEWPORT_MASK) ?? []);
  const bits = masks.reduce((all, mask) => all | possibleBits(mask), 0);
  const named = times(MOST_VIEWPORTS, (viewport) => viewport).filter((viewport) => (bits >> viewport) & 1);
  if (named.length < MOST_VIEWPORTS) return named.filter((each) => each < (pipeline.state.viewportCount ?? Infinity));
  const reason = "the shader computes its mask of viewports";
  return named.slice(
    0,
    pipeline.state.viewportCount ?? pipeline.assume(ASSUMED.fixedFunction, "viewportCount", 16, reason),
  );
}

/** The most vertices that a geometry stage emits once it repeats each primitive. */
export function repeatedVertices(pipeline: Pipeline, stage: HostStage): number {
  return Math.max(stage.mostPrimitives * stage.primitiveVertices * maskedViewports(pipeline).length, 1);
}

/** Makes a geometry stage emit each primitive once for each viewport in its mask. */
export function repeatForViewports(pipeline: Pipeline, stage: HostStage): void {
  const { provokingLast = false } = pipeline.state;
  const known = maskedViewports(pipeline).reduce((bits, viewport) => bits | (1 << viewport), 0);
  const most = annotation(ExecutionMode.OutputVertices, repeatedVertices(pipeline, stage));
  const words = [...stage.written()];
  const kept = new Kept();
  assemblePrimitives(stage, stage.primitiveVertices, provokingLast, kept, {
    vertex: (b, values, _, add) => add(words.map((word) => bitsOf(b, values, word))),
    primitive(b, corners) {
      const mask = onWords(b, op.bitAnd, corners.at(provokingLast ? -1 : 0)![words.indexOf(VIEWPORT_MASK)]!, known);
      const repeat = ([left]: Inst[]): { values: Inst[]; again: Inst } => {
        for (const corner of corners) {
          const values: Values = new Map(words.map((word, at) => [word, corner[at]!]));
          values.delete(VIEWPORT_MASK);
          finish(b, values.set(VIEWPORT, b.op(op.findLsb, left!)));
        }
        b.op(op.endPrimitive);
        const rest = b.op(op.bitAnd, left!, sum(b, left!, -1));
        return { values: [rest], again: onWords(b, op.ine, rest, 0) };
      };
      b.ifThen(onWords(b, op.ine, mask, 0), () => void b.doWhile([mask], repeat));
    },
  });
  settle(stage, kept);
  stage.entry.modes = stage.entry.modes.map((mode) => (mode.kind === most.kind ? most : mode));
}

/** Whether `placeVertex` has anything to do for a stage. */
export function placesVertices({ state, shared, drawsPoints }: Pipeline, stage: HostStage): boolean {
  if (state.layerFromViewport || state.windowCoordinates || isSwizzled(state.viewportSwizzles)) return true;
  if (stage.module.source !== null) return false;
  return stage.writes(POINT_SIZE) ? shared.host.resolutionScaling === true : drawsPoints;
}

function isSwizzled(swizzles: readonly string[] = []): boolean {
  return swizzles.some((swizzle) => swizzle.toLowerCase() !== UNSWIZZLED);
}

/** Comes after transform feedback, and after a primitive has got its viewport. */
export function placeVertex(pipeline: Pipeline, values: Values, b: Builder): void {
  const { layerFromViewport, viewportSwizzles = [], windowCoordinates } = pipeline.state;
  const viewport = bitsOf(b, values, VIEWPORT);
  if (layerFromViewport && values.has(VIEWPORT)) values.set(LAYER, sum(b, bitsOf(b, values, LAYER), viewport));
  // Vulkan has no size for a point that lacks one.
  if (pipeline.drawsPoints && !values.has(POINT_SIZE)) values.set(POINT_SIZE, b.f32(1));
  if (pipeline.shared.host.resolutionScaling && values.has(POINT_SIZE)) {
    values.set(POINT_SIZE, onFloats(b, op.fmul, values.get(POINT_SIZE)!, drawValue(b, "targetScale")));
  }
  if (isSwizzled(viewportSwizzles)) {
    const position = POSITION.map((word) => b.bitcast(F32, bitsOf(b, values, word)));
    for (const [axis, word] of POSITION.entries()) {
      const choices = [...viewportSwizzles, UNSWIZZLED].map((swizzle) => {
        const source = position["xyzw".indexOf(swizzle[2 * axis + 1]!.toLowerCase())]!;
        return swizzle[2 * axis] === "-" ? b.op(op.fneg, source) : source;
      });
      values.set(word, chosen(b, viewport, choices));
    }
  }
  for (const axis of windowCoordinates ? [0, 1] : []) {
    const scale = onFloats(b, op.fdiv, 2, drawValue(b, `targetSize.${axis}`));
    const scaled = onFloats(b, op.fmul, bitsOf(b, values, POSITION[axis]!), scale);
    values.set(POSITION[axis]!, onFloats(b, op.fsub, scaled, bitsOf(b, values, POSITION[3]!)));
  }
}
