/** Makes the host's stages of a guest's. docs/pipelines.md says what each step is for. */
import { BuiltIn, Capability } from "../spirv-binary/enums.js";
import { badInput, unsupported } from "../support/errors.js";
import { runAsCompute } from "./computed/index.js";
import { addClipPlanes, lowerMissingDistances } from "./fixed/clipping.js";
import { applyFragmentState } from "./fixed/colors.js";
import { placesVertices, placeVertex, repeatForViewports, VIEWPORT_MASK } from "./fixed/viewports.js";
import { controlStage, geometryStage } from "./generated.js";
import { declareAlone, declareLinked, type Neighbours, trimStages } from "./interfaces.js";
import type { Pipeline } from "./pipeline.js";
import { INPUT_MODES } from "./primitives.js";
import { dependsOnProvoking, needsGeometry, whyComputed } from "./reasons.js";
import type { HostStage } from "./stage.js";
import { builtInWord } from "./words.js";

/** A stage that is not linked, and that nothing has to change, stays closed and costs nothing. */
export function link(pipeline: Pipeline, neighboursOf: (stage: HostStage) => Neighbours): void {
  const { stages, state, isLinked, last } = pipeline;
  if (stages[0]!.stage === "compute") return;
  if (last && state.userClipPlanes) addClipPlanes(last, state.userClipPlanes);
  const fragment = pipeline.find("fragment");
  if (fragment) applyFragmentState(pipeline, fragment);
  if (isLinked) completeStages(pipeline);
  else if (last) refuseMoreStages(pipeline, last);
  if (pipeline.last && !pipeline.draw.computed) finishVertices(pipeline, pipeline.last);
  if (isLinked) declareLinked(pipeline);
  else for (const stage of stages) declareAlone(stage, neighboursOf(stage));
}

function completeStages(pipeline: Pipeline): void {
  const { stages, state } = pipeline;
  if (stages[1]?.stage === "tess-evaluation") pipeline.addAfter(stages[0]!, controlStage(stages[0]!, state));
  checkTopology(pipeline);
  lowerMissingDistances(pipeline);
  const addGeometry = (): void => {
    if (pipeline.find("geometry")) return;
    pipeline.addAfter(pipeline.last!, geometryStage(pipeline));
    trimStages(pipeline);
  };
  trimStages(pipeline);
  if (needsGeometry(pipeline)) addGeometry();
  const reason = whyComputed(pipeline);
  if (reason) addGeometry();
  if (reason) runAsCompute(pipeline, reason);
  else describeDraw(pipeline);
}

function describeDraw(pipeline: Pipeline): void {
  const { state, draw } = pipeline;
  const { topology } = state;
  if (topology)
    draw.topology = topology === "rectangles" ? "triangles" : topology === "quads" ? "lines-adjacency" : topology;
  if (dependsOnProvoking(pipeline)) draw.provokingLast = true;
  // The other capability that lets a fragment shader read this needs a geometry stage.
  if (!pipeline.features.geometryShader && pipeline.find("fragment")?.reads(builtInWord(BuiltIn.PrimitiveId))) {
    pipeline.find("fragment")!.module.capabilities.add(Capability.Tessellation);
  }
}

function checkTopology(pipeline: Pipeline): void {
  const { topology } = pipeline.state;
  const geometry = pipeline.find("geometry");
  if (topology === undefined) return;
  if ((topology === "patches") !== (pipeline.find("tess-evaluation") !== undefined)) {
    throw badInput(
      `the topology is ${topology}, and the pipeline has ${topology === "patches" ? "no" : "an"} evaluation shader`,
    );
  }
  if (!geometry) return;
  const { primitive, becomes } = pipeline.assembly;
  if (becomes) throw unsupported(`${topology} cannot go to a geometry shader`, { advice: "Draw triangles." });
  if (geometry.mode(INPUT_MODES[primitive].mode) === undefined) {
    throw badInput(`the geometry shader is given ${primitive}, which is not what it takes`);
  }
}

function refuseMoreStages({ state }: Pipeline, last: HostStage): void {
  const isMasked = last.writes(VIEWPORT_MASK) && (last.stage !== "geometry" || last.isCaptured);
  if (!isMasked && state.topology !== "rectangles" && state.topology !== "quads") return;
  throw unsupported(`the host needs another stage for ${isMasked ? "a mask of viewports" : state.topology}`, {
    advice: "Compile the shader in a pipeline of one guest's stages.",
  });
}

function finishVertices(pipeline: Pipeline, last: HostStage): void {
  if (last.writes(VIEWPORT_MASK)) repeatForViewports(pipeline, last);
  if (placesVertices(pipeline, last)) last.changeOutputs((values, b) => placeVertex(pipeline, values, b));
}
