/** User clip planes, and the distances of a host that lacks them. */
import type { Builder } from "../../ir/builder.js";
import type { Inst } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import { BOOL, F32, U32 } from "../../ir/types.js";
import { BuiltIn, ExecutionMode } from "../../spirv-binary/enums.js";
import { badInput, unsupported } from "../../support/errors.js";
import { times } from "../../support/lists.js";
import { atStart } from "../../targets/legalize/values.js";
import { drawValue, onFloats, onWords } from "../arithmetic.js";
import { emptyFragmentStage } from "../generated.js";
import type { Pipeline } from "../pipeline.js";
import type { HostStage } from "../stage.js";
import { bitsOf, input } from "../values.js";
import { builtInOf, builtInWord, componentOfWord, POSITION, Vector, type Word, wordAt } from "../words.js";
import { limitCoverage } from "./colors.js";

const DISTANCES = 8;

const distancesOf = (stage: HostStage, builtIn: number): Word[] =>
  [...stage.written()].filter((word) => builtInOf(word) === builtIn);

/** Each plane takes a distance after the shader's own. */
export function addClipPlanes(last: HostStage, enabled: number): void {
  const planes = times(DISTANCES, (plane) => plane).filter((plane) => (enabled >> plane) & 1);
  const own = distancesOf(last, BuiltIn.ClipDistance).length;
  if (own + planes.length + distancesOf(last, BuiltIn.CullDistance).length > DISTANCES) {
    throw badInput(`\`userClipPlanes\` and the shader's own distances are more than ${DISTANCES}`);
  }
  last.changeOutputs((values, b) => {
    for (const [index, plane] of planes.entries()) {
      const terms = POSITION.map((word, axis) =>
        onFloats(b, op.fmul, bitsOf(b, values, word), drawValue(b, `clipPlanes.${4 * plane + axis}`)),
      );
      const distance = terms.reduce((all, term) => b.op(op.fadd, all, term));
      values.set(builtInWord(BuiltIn.ClipDistance, own + index), distance);
    }
  });
}

/** They become varyings, by which the fragment shader discards. */
export function lowerMissingDistances(pipeline: Pipeline): void {
  const { features, state } = pipeline;
  const last = pipeline.last!;
  const clips = features.shaderClipDistance ? [] : distancesOf(last, BuiltIn.ClipDistance);
  const culls = features.shaderCullDistance ? [] : distancesOf(last, BuiltIn.CullDistance);
  if (clips.length + culls.length === 0) return;
  const fragment = pipeline.find("fragment") ?? pipeline.addAfter(last, emptyFragmentStage(last));
  if (fragment.mode(ExecutionMode.EarlyFragmentTests) !== undefined) {
    const feature = clips.length > 0 ? "shaderClipDistance" : "shaderCullDistance";
    throw unsupported(`the host lacks ${feature}, and the fragment shader comes after the tests, too late to stand in`);
  }
  const varying = (word: Word): Word => wordAt(Vector.derived + builtInOf(word)!, componentOfWord(word));
  last.changeOutputs((values, b) => {
    for (const word of [...clips, ...culls]) {
      const distance = bitsOf(b, values, word);
      const isInside = (): Inst => b.select(onFloats(b, op.folt, distance, 0), b.f32(0), b.f32(1));
      values.set(varying(word), clips.includes(word) ? distance : isInside());
      values.delete(word);
    }
  });

  const isClipped = (b: Builder, sample?: number): Inst =>
    clips.reduce((any, word) => {
      const distance =
        sample === undefined ? input(b, varying(word)) : b.emit(op.inputAt, U32, [b.u32(sample)], varying(word));
      return b.or(any, onFloats(b, op.folt, distance, 0));
    }, b.bool(false));
  const covered = (b: Builder, samples: number): Inst =>
    times(samples, (sample) => b.select(isClipped(b, sample), b.u32(0), b.u32(1 << sample))).reduce((all, bit) =>
      b.op(op.bitOr, all, bit),
    );
  const samples = clips.length > 0 ? (state.samples ?? 1) : 1;
  if (samples > 1) limitCoverage(fragment, (b) => covered(b, samples));
  atStart(fragment.fn, (b) => {
    const outside = samples > 1 ? onWords(b, op.ieq, covered(b, samples), 0) : isClipped(b);
    const dropped = culls.reduce((any, word) => b.or(any, isZeroThroughout(b, input(b, varying(word)))), outside);
    b.op(op.demoteIf, dropped);
  });
}

/** A varying that is 0 or 1 at each vertex has no value and no slope only where it is 0 at all of them. */
function isZeroThroughout(b: Builder, bits: Inst): Inst {
  const value = b.bitcast(F32, bits);
  const parts = [value, b.op(op.dPdx, value), b.op(op.dPdy, value)];
  return parts.map((part) => b.emit(op.foeq, BOOL, [part, b.f32(0)])).reduce((all, each) => b.and(all, each));
}
