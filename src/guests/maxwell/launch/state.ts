/** What a Maxwell shader must be told of a draw, which the job already says in another way. */

import type { Job } from "../../../jobs/job.js";
import type { NumericType } from "../../state.js";
import { primitiveFrom } from "../pipeline.js";
import type { MaxwellState } from "../state.js";

/** `stages` are the states of the draw's Maxwell shaders. */
export function drawState({ draw }: Job, stages: readonly MaxwellState[]): MaxwellState {
  if (!draw) return {};
  const { attributes = [], targets, topology } = draw;
  const length = Math.max(0, ...attributes.map(({ location }) => location + 1));
  const state = stages.find(({ tessellation }) => tessellation) ?? stages[0]!;
  return {
    attributeTypes: Array.from({ length }, (_, at) => numericType(attributes.find(({ location }) => location === at))),
    targetTypes: targets.map(numericType),
    inputPrimitive: primitiveFrom({ stage: topology === "patches" ? "tess-evaluation" : "vertex", state }),
  };
}

function numericType(data: { format: string } | undefined): NumericType {
  return data?.format.includes("_UINT") ? "uint" : data?.format.includes("_SINT") ? "sint" : "float";
}
