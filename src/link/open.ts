/**
 * Turns a stage's input and output variables into operations on words. Outputs become SSA values, which are handed
 * over together wherever a vertex or a fragment is finished.
 *
 *   storeIf(p, out.x, load(in.y));  return   →   outputs(out.x: select(p, input(in.y), 0));  return
 */
import { Builder } from "../ir/builder.js";
import type { Inst, Variable } from "../ir/inst.js";
import { annotationValue, type Global } from "../ir/module.js";
import { OpSet } from "../ir/op.js";
import { op } from "../ir/ops/index.js";
import { pathOf, storageOf } from "../ir/pointers.js";
import { rewriteOps } from "../ir/rewrite.js";
import { isScalar, mapParts, partCount, pointeeOf, type ScalarType, type Type, U32, VOID } from "../ir/types.js";
import { constructLiveSsa } from "../opt/ssa.js";
import { Decoration, StorageClass } from "../spirv-binary/enums.js";
import { bug, unsupported } from "../support/errors.js";
import { atStart, partsOf } from "../targets/legalize/values.js";
import type { HostStage } from "./stage.js";
import { finish, streamOf } from "./values.js";
import { BUILT_IN_SHAPES, defaultBits, isOfPatch, Vector, type Word, wordAt } from "./words.js";

const ACCESSES = new OpSet([
  ...[op.load, op.store, op.storeIf],
  ...[op.interpolateAtCentroid, op.interpolateAtSample, op.interpolateAtOffset],
]);

const EMITS = new OpSet([op.emitVertex, op.emitStreamVertex]);

const QUALIFIERS: readonly number[] = [
  Decoration.Flat,
  Decoration.NoPerspective,
  Decoration.Centroid,
  Decoration.Sample,
  Decoration.PerVertexKHR,
];

interface Opened {
  first: Word;
  isOutput: boolean;
  hasVertices: boolean;
}

export function openInterface(stage: HostStage): void {
  const { module, entry } = stage;
  if (module.source !== null) {
    throw unsupported(`the pipeline's state changes its ${stage.stage} shader, which is SPIR-V`, {
      advice: "Only guest code takes that state. Write it into the shader's source.",
    });
  }
  const fn = entry.func;
  const opened = new Map<Global, Opened>();
  for (const global of module.globals) {
    const description = describe(stage, global);
    if (description) opened.set(global, description);
  }
  const outputs = new Map<Word, Variable>();
  const outputAt = (word: Word): Variable => {
    if (!outputs.has(word)) outputs.set(word, fn.addVariable(U32, `output${word}`));
    return outputs.get(word)!;
  };
  const isShared = stage.stage === "tess-control";

  rewriteOps(fn, ACCESSES, (inst, b) => {
    const [predicate, pointer, value] = inst.op === op.storeIf ? inst.args : [b.bool(true), ...inst.args];
    const { global, indexes } = pathOf(pointer!);
    const variable = global && opened.get(global);
    if (!variable) return undefined;
    const vertex = variable.hasVertices ? indexes.splice(0, 1) : [];
    if (indexes.some((index) => index.op !== op.constant)) throw bug(`${global.name} is indexed by a variable`);
    const first = variable.first + Number(indexes[0]?.data ?? 0);

    if (inst.type !== VOID) {
      const read = (index: number, type: Type): Inst => {
        const word = first + index;
        if (inst.op !== op.load) return b.bitcast(type, b.emit(op.inputAt, U32, inst.args.slice(1), word));
        if (variable.isOutput && !isShared) return b.bitcast(type, b.getVar(outputAt(word)));
        return b.bitcast(type, b.emit(variable.isOutput ? op.loadOutput : op.input, U32, vertex, word));
      };
      return isScalar(inst.type) ? read(0, inst.type) : b.construct(inst.type, mapParts(inst.type, read));
    }
    for (const [index, part] of (isScalar(value!.type) ? [value!] : partsOf(b, value!)).entries()) {
      const [word, bits] = [first + index, b.bitcast(U32, part)];
      if (isShared) b.emit(op.storeOutput, VOID, [predicate!, bits, ...vertex], word);
      else b.setVar(outputAt(word), b.select(predicate!, bits, b.getVar(outputAt(word))));
    }
    return null;
  });
  module.globals = module.globals.filter((global) => !opened.has(global));
  if (!isShared) handOver(stage, outputs);
  constructLiveSsa(fn);
}

function handOver({ stage, captures, entry: { func: fn } }: HostStage, outputs: ReadonlyMap<Word, Variable>): void {
  const words = [...outputs.keys()].sort((a, b) => a - b);
  const finishAll = (b: Builder, stream = 0): null => {
    const own = words.filter((word) => (captures.get(word)?.stream ?? 0) === stream);
    finish(b, new Map(own.map((word) => [word, b.getVar(outputs.get(word)!)])), stream);
    return null;
  };
  atStart(fn, (b) => {
    for (const [word, variable] of outputs) b.setVar(variable, b.u32(defaultBits(word)));
  });
  if (stage === "geometry") {
    rewriteOps(fn, EMITS, (inst, b) => finishAll(b, streamOf(inst)));
    return;
  }
  const b = new Builder(fn);
  for (b.block of fn.blocks.filter(({ terminator }) => terminator!.op === op.return)) finishAll(b);
}

/** Undefined for a variable that stays one. Notes in the stage what its words do not say. */
function describe(stage: HostStage, variable: Global): Opened | undefined {
  const storage = storageOf(variable);
  if (storage !== StorageClass.Input && storage !== StorageClass.Output) return undefined;
  const isOutput = storage === StorageClass.Output;
  const has = (kind: number): number | undefined => annotationValue(variable.decorations, kind);
  const buffer = has(Decoration.XfbBuffer);
  if (buffer !== undefined) {
    const word = wordAt(Vector.captured + stage.captures.size);
    const [offset, stride, stream = 0] = [Decoration.Offset, Decoration.XfbStride, Decoration.Stream].map(has);
    stage.captures.set(word, { buffer, offset: offset!, stride: stride!, stream });
    return { first: word, isOutput, hasVertices: false };
  }
  const builtIn = has(Decoration.BuiltIn);
  if (builtIn !== undefined && !BUILT_IN_SHAPES[builtIn]) return undefined;
  const located = has(Decoration.Patch) === undefined ? Vector.location : Vector.patch;
  const vector = builtIn === undefined ? located + has(Decoration.Location)! : Vector.builtIn + builtIn;
  const first = wordAt(vector, has(Decoration.Component));

  const levels: Type[] = [pointeeOf(variable)];
  for (let type = levels[0]!; "element" in type && partCount(type) > 0; type = type.element) levels.push(type.element);
  const isArray = builtIn !== undefined && BUILT_IN_SHAPES[builtIn]!.isArray === true;
  const hasVertices = levels[Number(isArray)]!.kind === "array" && !isOfPatch(first);
  if (stage.stage === (isOutput ? "fragment" : "vertex")) stage.scalars.set(vector, levels.at(-1) as ScalarType);
  if (stage.stage === "fragment" && !isOutput && builtIn === undefined) {
    stage.qualifiers.set(
      vector,
      QUALIFIERS.filter((kind) => has(kind) !== undefined),
    );
  }
  return { first, isOutput, hasVertices };
}
