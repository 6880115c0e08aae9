/** What a Maxwell shader must be told of a draw, which the job already says in another way. */
import type { InputPrimitive, MachineState, NumericType } from "../../state.js";
import type { Job, JobDraw } from "./job.js";

/** `stages` are the states of all the job's shaders. */
export function maxwellDrawState({ draw }: Job, stages: readonly MachineState[]): MachineState {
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
  stages: readonly MachineState[],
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
