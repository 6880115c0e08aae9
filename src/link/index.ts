/** Makes the host's stages of a guest's. docs/pipelines.md says what each step is for. */
import type { CommonState } from "../guests/state.js";
import type { Assumption } from "../host/assumptions.js";
import type { HostOptions } from "../host/options.js";
import { op } from "../ir/ops/index.js";
import { declareInterface } from "./declare.js";
import { controlStage } from "./generated.js";
import { naturalPorts, type Port, packedPorts } from "./ports.js";
import type { HostStage } from "./stage.js";
import type { PipelineState } from "./state.js";
import { fixInputs, keepOutputs, passConstants, passedWords, supplyOutputs, varyingsOf } from "./varyings.js";
import { builtInOf, defaultBits, isOfPatch, Vector, vectorOfWord, type Word, wordsInMasks } from "./words.js";

export interface Pipeline {
  /** In the hardware's order. */
  stages: HostStage[];
  state: PipelineState;
  host: HostOptions;
  /** Otherwise each stage keeps the guest's locations, for neighbours that are compiled apart. */
  isLinked: boolean;
  assumptions: Assumption[];
}

export type Neighbours = Pick<CommonState, "previousOutputs" | "nextInputs">;

export function lastBeforeRaster({ stages }: Pipeline): HostStage | undefined {
  return stages.findLast(({ stage }) => stage !== "fragment" && stage !== "tess-control" && stage !== "compute");
}

/** Changes `pipeline.stages` into the host's. A stage that nothing has to change stays closed, and costs nothing. */
export function link(pipeline: Pipeline, neighboursOf: (stage: HostStage) => Neighbours): void {
  const { stages, state, isLinked } = pipeline;
  if (stages[0]!.stage === "compute") return;
  if (isLinked && stages[1]?.stage === "tess-evaluation") stages.splice(1, 0, controlStage(stages[0]!, state));
  if (isLinked) joinStages(pipeline);
  else for (const stage of stages) fitNeighbours(stage, neighboursOf(stage));
}

function joinStages(pipeline: Pipeline): void {
  const { stages } = pipeline;
  const last = lastBeforeRaster(pipeline);
  for (const [index, after] of stages.slice(1).entries()) passConstants(stages[index]!, after);
  // From the end, since what a stage need not write it may no longer read.
  let after: { stage: HostStage; outputs: Port[] } | undefined;
  for (const stage of stages.toReversed()) {
    const passed = after ? passedWords(stage, after.stage) : new Set<Word>();
    const isFixed = (word: Word): boolean =>
      stage.stage === "fragment" || (builtInOf(word) !== undefined && (stage === last || isOfPatch(word)));
    keepOutputs(stage, (word) => passed.has(word) || isFixed(word));
    const readBack = stage.fn.withOp(op.loadOutput).map(op.loadOutput.of);
    const varyings = new Set([...passed, ...readBack.filter((word) => !isFixed(word))]);
    supplyOutputs(stage, passed);
    const packed = packedPorts(varyingsOf(stage, after?.stage, varyings));
    const fixed = naturalPorts(stage, [...stage.written(), ...readBack].filter(isFixed), true);
    if (after) declareInterface(after.stage, packed, after.outputs);
    after = { stage, outputs: [...fixed, ...packed] };
  }
  declareInterface(after!.stage, [], after!.outputs);
}

function fitNeighbours(stage: HostStage, { previousOutputs, nextInputs }: Neighbours): void {
  const isVarying = (word: Word): boolean => vectorOfWord(word) < Vector.patch;
  if (previousOutputs && stage.stage !== "vertex") {
    const written = new Set(wordsInMasks(previousOutputs));
    fixInputs(stage, (word) => (isVarying(word) && !written.has(word) ? defaultBits(word) : undefined));
  }
  const read = nextInputs && stage.stage !== "fragment" ? wordsInMasks(nextInputs) : undefined;
  if (read) {
    keepOutputs(stage, (word) => !isVarying(word) || read.includes(word));
    supplyOutputs(stage, read);
  }
  if (!stage.isOpen) return;
  const readBack = stage.fn.withOp(op.loadOutput).map(op.loadOutput.of);
  declareInterface(stage, [], naturalPorts(stage, [...stage.written(), ...readBack], true));
}
