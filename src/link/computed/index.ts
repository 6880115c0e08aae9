/**
 * Runs the stages before the rasteriser as compute, through one buffer of work, and draws what they leave there.
 *
 *   vertex | geometry | fragment   →   vertices; primitives; feedback;  vertex | fragment
 */
import { unsupported } from "../../support/errors.js";
import type { Pipeline } from "../pipeline.js";
import { passedWords } from "../varyings.js";
import { restartStage } from "./assembly.js";
import { drawStage } from "./draw.js";
import { feedbackStages } from "./feedback.js";
import { computePrimitives } from "./primitives.js";
import { computeVertices } from "./vertices.js";
import { WorkLayout } from "./work.js";

/** The pipeline has a geometry stage, and no output that nothing reads. */
export function runAsCompute(pipeline: Pipeline, reason: string): void {
  const { stages } = pipeline;
  if (pipeline.find("tess-evaluation")) {
    throw unsupported(`${reason}, and a pipeline that tessellates cannot run as compute`);
  }
  const [vertex, geometry] = [pipeline.find("vertex")!, pipeline.find("geometry")!];
  const layout = new WorkLayout(pipeline, [...passedWords(vertex, geometry)], geometry);
  const draw = drawStage(layout, geometry, reason);
  const restarts = layout.restarts ? [restartStage(layout, vertex)] : [];
  const feedback = feedbackStages(layout, geometry);
  computeVertices(layout, vertex);
  computePrimitives(layout, geometry);
  stages.splice(0, 2, vertex, ...restarts, geometry, ...feedback, draw);
}
