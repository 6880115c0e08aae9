/** The fixed functions around a fragment shader: a point's coordinates before it, and what its colours go through. */
import { ASSUMED } from "../../host/assumptions.js";
import { namedFormat, RAW_FORMATS, texelBytes } from "../../host/texel-format.js";
import type { Builder } from "../../ir/builder.js";
import type { Inst } from "../../ir/inst.js";
import type { Op } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import { rewriteOps } from "../../ir/rewrite.js";
import { F32, U32 } from "../../ir/types.js";
import type { Compare } from "../../jobs/descriptions.js";
import { encodeTexel } from "../../resources/texels.js";
import { BuiltIn } from "../../spirv-binary/enums.js";
import { unsupported } from "../../support/errors.js";
import { drawValue, onFloats, onWords, sum } from "../arithmetic.js";
import type { Pipeline } from "../pipeline.js";
import type { HostStage } from "../stage.js";
import { bitsOf, input, type Values } from "../values.js";
import { builtInWord, componentOfWord, Vector, vectorOfWord, wordAt, wordsAt } from "../words.js";

const ALPHA = wordAt(0, 3);
const COVERAGE_ALPHA = wordAt(Vector.coverageAlpha);
const SAMPLE_MASK = builtInWord(BuiltIn.SampleMask);

const TESTS: Readonly<Partial<Record<Compare, Op>>> = {
  less: op.folt,
  equal: op.foeq,
  "less-equal": op.fole,
  greater: op.fogt,
  "not-equal": op.fune,
  "greater-equal": op.foge,
};

export function applyFragmentState(pipeline: Pipeline, fragment: HostStage): void {
  const { pointOrigin, alphaTest = "always", alphaToCoverage, dualSource } = pipeline.state;
  if (pointOrigin === "lower-left") flipPointCoordinates(fragment);
  if (alphaTest !== "always") testAlpha(pipeline, fragment, alphaTest);
  const converted = missingTargets(pipeline, fragment);
  const isAlphaApart = fragment.writes(COVERAGE_ALPHA);
  const isAlphaHidden = converted.some(([location]) => location === 0);
  if (isAlphaApart && alphaToCoverage === false) fragment.changeOutputs((values) => values.delete(COVERAGE_ALPHA));
  else if (isAlphaApart || (alphaToCoverage && (isAlphaHidden || !pipeline.features.alphaToCoverage))) {
    coverByAlpha(pipeline, fragment);
  }
  if (dualSource && fragment.module.source === null) splitSources(fragment);
  for (const [location, format] of converted) convertTarget(pipeline, fragment, location, format);
}

function flipPointCoordinates({ fn }: HostStage): void {
  const y = builtInWord(BuiltIn.PointCoord, 1);
  rewriteOps(fn, op.input, (inst, b) =>
    op.input.of(inst) === y ? b.bitcast(U32, onFloats(b, op.fsub, 1, input(b, y))) : undefined,
  );
}

const hasFloatAlpha = ({ scalars }: HostStage): boolean => (scalars.get(0) ?? F32) === F32;

function testAlpha({ state }: Pipeline, fragment: HostStage, compare: Compare): void {
  const isClamped = /_(UNORM|SRGB)/.test(state.targetFormats?.[0] ?? "");
  fragment.changeOutputs((values, b) => {
    if (!hasFloatAlpha(fragment)) return;
    const given = bitsOf(b, values, ALPHA);
    const alpha = isClamped ? onFloats(b, op.nclamp, given, 0, 1) : given;
    const test = TESTS[compare];
    b.op(op.terminateIf, test ? b.not(onFloats(b, test, alpha, drawValue(b, "alphaReference"))) : b.bool(true));
  });
}

export function limitCoverage(fragment: HostStage, maskOf: (b: Builder, values: Values) => Inst): void {
  fragment.changeOutputs((values, b) => {
    values.set(SAMPLE_MASK, b.op(op.bitAnd, bitsOf(b, values, SAMPLE_MASK), maskOf(b, values)));
  });
}

/** The nearest count of samples, from the first on. */
function coverByAlpha(pipeline: Pipeline, fragment: HostStage): void {
  const samples =
    pipeline.state.samples ??
    pipeline.assume(ASSUMED.fixedFunction, "samples", 1, "the shader covers them by its alpha");
  pipeline.draw.coversByAlpha = true;
  limitCoverage(fragment, (b, values) => {
    const alpha = values.get(COVERAGE_ALPHA) ?? (hasFloatAlpha(fragment) ? bitsOf(b, values, ALPHA) : b.f32(1));
    values.delete(COVERAGE_ALPHA);
    const share = onFloats(b, op.fmul, onFloats(b, op.nclamp, alpha, 0, 1), samples);
    return sum(b, onWords(b, op.shl, 1, b.convert(op.ftou, U32, onFloats(b, op.fadd, share, 0.5))), -1);
  });
}

/** Vulkan then allows no other target, and wants both sources. */
function splitSources(fragment: HostStage): void {
  fragment.changeOutputs((values, b) => {
    const sources = [...wordsAt(0), ...wordsAt(1)].map((word) => [word, bitsOf(b, values, word)] as const);
    for (const word of values.keys()) if (vectorOfWord(word) < Vector.patch) values.delete(word);
    for (const [word, value] of sources) {
      values.set(vectorOfWord(word) === 0 ? word : wordAt(Vector.secondSource, componentOfWord(word)), value);
    }
  });
}

function missingTargets({ state, shared }: Pipeline, fragment: HostStage): [location: number, format: string][] {
  if (fragment.module.source !== null) return [];
  const { targetFormats } = shared.host.profile;
  return (state.targetFormats ?? []).flatMap((format, location): [number, string][] =>
    format && !targetFormats.includes(format) && fragment.writes(wordAt(location)) ? [[location, format]] : [],
  );
}

/** The shader writes the texel's bits, to a view of integers. */
function convertTarget(pipeline: Pipeline, fragment: HostStage, location: number, guestFormat: string): void {
  const { layout, components } = namedFormat(guestFormat);
  const format = RAW_FORMATS[texelBytes(layout)];
  if (!format || pipeline.state.dualSource) {
    throw unsupported(`the host cannot draw to ${guestFormat}${format ? " with blending" : ", or to its bits"}`, {
      advice: "Draw to a wider format, and name that in `targetFormats`.",
    });
  }
  fragment.changeOutputs((values, b) => {
    const channels = components.map((component) => bitsOf(b, values, wordAt(location, component)));
    const words = encodeTexel(b, layout, channels);
    for (const [at, word] of wordsAt(location).entries()) values.set(word, words[at] ?? b.u32(0));
  });
  fragment.scalars.set(location, U32);
  pipeline.draw.targets = [...(pipeline.draw.targets ?? []), { location, format, guestFormat }];
}
