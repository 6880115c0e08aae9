/** The stages that a host needs where the guest has a fixed function. */
import type { Builder } from "../ir/builder.js";
import type { Inst } from "../ir/inst.js";
import { annotation } from "../ir/module.js";
import { op } from "../ir/ops/index.js";
import { U32, VOID } from "../ir/types.js";
import { BuiltIn, ExecutionMode } from "../spirv-binary/enums.js";
import { badInput } from "../support/errors.js";
import { chosen, divided, onFloats, sum } from "./arithmetic.js";
import type { Pipeline } from "./pipeline.js";
import { INPUT_MODES, OUTPUT_MODES } from "./primitives.js";
import { HostStage } from "./stage.js";
import type { PipelineState } from "./state.js";
import { bitsOf, builtInInput, finish, input, type Values } from "./values.js";
import { isFlat } from "./varyings.js";
import { builtInOf, builtInWord, POSITION, Vector, type Word, wordsAt } from "./words.js";

const LEVELS = [
  ...wordsAt(Vector.builtIn + BuiltIn.TessLevelOuter),
  ...wordsAt(Vector.builtIn + BuiltIn.TessLevelInner, 2),
];

/** It hands a patch on as it came, with the draw's levels. */
export function controlStage(before: HostStage, { patchVertices, tessellationLevels }: PipelineState): HostStage {
  if (patchVertices === undefined || !tessellationLevels) {
    throw badInput("the pipeline has an evaluation shader and no control shader", {
      advice: 'Add one, or give "patchVertices" and "tessellationLevels" in the pipeline\'s state.',
    });
  }
  const modes = [annotation(ExecutionMode.OutputVertices, patchVertices)];
  const [stage, b] = HostStage.generated("tess-control", modes, before);
  const vertex = builtInInput(b, BuiltIn.InvocationId);
  for (const word of before.written()) {
    b.emit(op.storeOutput, VOID, [b.bool(true), input(b, word, vertex), vertex], word);
  }
  for (const [index, word] of LEVELS.entries()) {
    b.emit(op.storeOutput, VOID, [b.bool(true), b.bitcast(U32, b.f32(tessellationLevels[index]!))], word);
  }
  b.terminate(op.return);
  return stage;
}

export function emptyFragmentStage(before: HostStage): HostStage {
  const [stage, b] = HostStage.generated("fragment", [annotation(ExecutionMode.OriginUpperLeft)], before);
  finish(b, new Map());
  b.terminate(op.return);
  return stage;
}

/** Whether a word is the whole primitive's, and so taken from the provoking vertex. */
export function isOfPrimitive(pipeline: Pipeline, word: Word): boolean {
  const fragment = pipeline.find("fragment");
  const indexes: unknown[] = [BuiltIn.Layer, BuiltIn.ViewportIndex, BuiltIn.ViewportMaskNV];
  return indexes.includes(builtInOf(word)) || (fragment !== undefined && isFlat(fragment, word));
}

/** It hands each primitive on, and makes two triangles of a rectangle or a quad. */
export function geometryStage(pipeline: Pipeline): HostStage {
  const before = pipeline.last!;
  const { primitive, becomes } = pipeline.assembly;
  const { mode, passes, corners } = INPUT_MODES[primitive];
  const modes = [
    annotation(mode),
    annotation(OUTPUT_MODES[becomes ? "triangle-strip" : passes].mode),
    annotation(ExecutionMode.OutputVertices, becomes ? { quad: 6, rectangle: 4 }[becomes] : corners.length),
    annotation(ExecutionMode.Invocations, 1),
  ];
  const [stage, b] = HostStage.generated("geometry", modes, before);
  stage.captures = before.captures;
  before.captures = new Map();
  const words = [...before.written()];
  const vertexAt = (index: Inst): Values => new Map(words.map((word) => [word, input(b, word, index)]));
  const fixed = (indexes: readonly number[]): Values[] => indexes.map((index) => vertexAt(b.u32(index)));
  // Transform feedback shows that both halves of a quad have its provoking vertex in that place.
  const halves = pipeline.state.provokingLast ? [0, 1, 3, 1, 2, 3] : [0, 1, 2, 0, 2, 3];
  const vertices = !becomes ? fixed(corners) : becomes === "quad" ? fixed(halves) : rectangle(b, vertexAt);
  const provoking = b.u32(pipeline.state.provokingLast ? stage.inputVertices - 1 : 0);
  for (const [at, values] of vertices.entries()) {
    if (becomes === "quad" && at === 3) b.op(op.endPrimitive);
    for (const word of becomes ? words : []) {
      if (isOfPrimitive(pipeline, word)) values.set(word, input(b, word, provoking));
    }
    finish(b, values.set(builtInWord(BuiltIn.PrimitiveId), builtInInput(b, BuiltIn.PrimitiveId)));
  }
  b.terminate(op.return);
  return stage;
}

/** As a strip. The three vertices may start at any corner: the right angle lies opposite the longest edge. */
function rectangle(b: Builder, vertexAt: (index: Inst) => Values): Values[] {
  const places = [0, 1, 2].map((index) => {
    const values = vertexAt(b.u32(index));
    const [x, y, , w] = POSITION.map((word) => bitsOf(b, values, word));
    return [x!, y!].map((coordinate) => onFloats(b, op.fdiv, coordinate, w!));
  });
  const [first, second, third] = [0, 1, 2].map((corner) => {
    const [from, to] = [places[(corner + 1) % 3]!, places[(corner + 2) % 3]!];
    const [dx, dy] = [0, 1].map((axis) => onFloats(b, op.fabs, b.op(op.fsub, to[axis]!, from[axis]!)));
    return b.op(op.fadd, dx!, dy!);
  }) as [Inst, Inst, Inst];
  const ofOthers = b.select(b.op(op.foge, second, third), b.u32(1), b.u32(2));
  const corner = b.select(b.op(op.foge, first, b.op(op.fmax, second, third)), b.u32(0), ofOthers);
  const given = [0, 1, 2].map((index) => vertexAt(b.u32(index)));
  const [right, one, other] = [0, 1, 2].map((step): Values => {
    const index = divided(b, sum(b, corner, step), 3)[1];
    const among = (word: Word): Inst[] => given.map((values) => values.get(word)!);
    return new Map(Array.from(given[0]!.keys(), (word) => [word, chosen(b, index, among(word))]));
  }) as [Values, Values, Values];
  const opposite = (word: Word): Inst =>
    onFloats(b, op.fadd, one.get(word)!, onFloats(b, op.fsub, other.get(word)!, right.get(word)!));
  return [right, one, other, new Map(Array.from(right.keys(), (word) => [word, opposite(word)]))];
}
