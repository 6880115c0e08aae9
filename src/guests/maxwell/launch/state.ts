/** What a Maxwell shader must be told of a draw, which the job already says in another way. */

import type { Job, JobDraw } from "../../../jobs/job.js";
import type { InputPrimitive, NumericType } from "../../state.js";
import type { MaxwellState } from "../state.js";

/** `stages` are the states of the draw's Maxwell shaders. */
export function drawState({ draw }: Job, stages: readonly MaxwellState[]): MaxwellState {
  if (!draw) return {};
  const { attributes = [], targets } = draw;
  const length = Math.max(0, ...attributes.map(({ location }) => location + 1));
  return {
    attributeTypes: Array.from({ length }, (_, at) => numericType(attributes.find(({ location }) => location === at))),
    targetTypes: targets.map(numericType),
    inputPrimitive: inputPrimitive(draw, stages),
  };
}

function numericType(data: { format: string } | undefined): NumericType {
  return data?.format.includes("_UINT") ? "uint" : data?.format.includes("_SINT") ? "sint" : "float";
}

/** What reaches a geometry shader: the draw's primitives, or those that tessellation makes. */
function inputPrimitive(
  { topology = "triangles" }: JobDraw,
  stages: readonly MaxwellState[],
): InputPrimitive | undefined {
  if (topology === "points") return "points";
  if (topology !== "patches") {
    const base = topology.startsWith("line") ? "lines" : "triangles";
    return topology.endsWith("adjacency") ? `${base}-adjacency` : base;
  }
  const tessellation = stages.find((state) => state.tessellation)?.tessellation;
  if (!tessellation) return undefined;
  return tessellation.output === "points" ? "points" : tessellation.domain === "isolines" ? "lines" : "triangles";
}
