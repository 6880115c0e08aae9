/** Settles what each stage gives the next, and declares it. */
import type { CommonState } from "../guests/state.js";
import { op } from "../ir/ops/index.js";
import { BuiltIn } from "../spirv-binary/enums.js";
import { withCaptures } from "./captures.js";
import { declareInterface } from "./declare.js";
import { LAYER, VIEWPORT, VIEWPORT_MASK } from "./fixed/viewports.js";
import type { Pipeline } from "./pipeline.js";
import { naturalPorts, type Port, packedPorts } from "./ports.js";
import type { HostStage } from "./stage.js";
import { fixInputs, keepOutputs, passConstants, passedWords, supplyOutputs, varyingsOf } from "./varyings.js";
import { builtInOf, defaultBits, isOfPatch, Vector, vectorOfWord, type Word, wordsInMasks } from "./words.js";

export type Neighbours = Pick<CommonState, "previousOutputs" | "nextInputs">;

/** Whether a fixed function takes the word, and not only the next stage. */
function isFixed(pipeline: Pipeline, stage: HostStage, word: Word): boolean {
  if (stage.stage === "fragment") return true;
  return builtInOf(word) !== undefined && (stage === pipeline.last || isOfPatch(word));
}

const readBack = ({ fn }: HostStage): Word[] => fn.withOp(op.loadOutput).map(op.loadOutput.of);

/** Leaves each stage the outputs that something reads. */
export function trimStages(pipeline: Pipeline): void {
  const { stages, state } = pipeline;
  // A primitive gets these later.
  const unsettled = state.layerFromViewport || pipeline.last!.writes(VIEWPORT_MASK) ? [LAYER, VIEWPORT] : [];
  for (const [index, after] of stages.slice(1).entries()) {
    passConstants(stages[index]!, after, after.stage === "fragment" ? unsettled : []);
  }
  // From the end, since what a stage need not write it may no longer read.
  for (let index = stages.length - 1; index >= 0; index--) {
    const [stage, after] = [stages[index]!, stages[index + 1]];
    const passed = after ? passedWords(stage, after) : new Set<Word>();
    keepOutputs(stage, (word) => passed.has(word) || isFixed(pipeline, stage, word) || stage.captures.has(word));
  }
}

export function declareLinked(pipeline: Pipeline): void {
  let inputs: Port[] = [];
  for (const [index, stage] of pipeline.stages.entries()) {
    const after = pipeline.stages[index + 1];
    const passed = after && stage.stage !== "compute" ? passedWords(stage, after) : new Set<Word>();
    supplyOutputs(stage, passed);
    const isOwn = (word: Word): boolean => isFixed(pipeline, stage, word);
    const varyings = new Set([...passed, ...readBack(stage).filter((word) => !isOwn(word))]);
    const packed = packedPorts(varyingsOf(stage, after, varyings));
    const isTaken = (word: Word): boolean => isOwn(word) && hostTakes(pipeline, stage, word);
    const fixed = naturalPorts(stage, [...stage.written(), ...readBack(stage)].filter(isTaken), true);
    const [shared, captured] = withCaptures(stage, packed, []);
    declareInterface(stage, inputs, [...fixed, ...shared, ...captured]);
    inputs = shared;
  }
}

/** Some built-ins are written only for the fragment shader, which gets them as varyings. */
function hostTakes({ draw }: Pipeline, { stage }: HostStage, word: Word): boolean {
  const repeated = draw.computed?.repeats ?? [];
  if (word === LAYER || word === VIEWPORT) return !repeated.includes(word === LAYER ? "layer" : "viewport");
  return stage === "fragment" || builtInOf(word) !== BuiltIn.PrimitiveId;
}

export function declareAlone(stage: HostStage, { previousOutputs, nextInputs }: Neighbours): void {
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
  if (!stage.isOpen && !stage.isCaptured) return;
  const words = [...stage.written(), ...readBack(stage)].filter((word) => !stage.captures.has(word));
  const natural = naturalPorts(stage, words, true);
  declareInterface(stage, [], [...natural, ...withCaptures(stage, [], natural)[1]]);
}
