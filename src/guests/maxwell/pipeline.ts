/** What Maxwell's shaders must know of one another before they are lifted. */
import { ASSEMBLIES } from "../../link/primitives.js";
import { badInput, blaming } from "../../support/errors.js";
import type { PipelineShader, PlannedStage } from "../guest.js";
import type { InputPrimitive } from "../state.js";
import { liftShader } from "./lift/index.js";
import { openProgram, type Shader, withFirstHalf } from "./shader.js";
import { findAttributeUse } from "./stages/attribute-map.js";
import type { MaxwellState } from "./state.js";

export function planMaxwell(given: readonly PipelineShader<MaxwellState>[]): PlannedStage<MaxwellState>[] {
  const opened = given.map(({ code, entry, name }, index) => ({
    shader: blaming(name, () => openProgram(code, entry.offset, entry.state)),
    shaders: [index],
    name,
  }));
  const [a, b] = opened.filter(({ shader }) => shader.stage === "vertex");
  // Without headers, two vertex shaders can only be the two halves.
  if (a && b && a.shader.header?.isFirstHalf !== false && !b.shader.header?.isFirstHalf && !b.shader.firstHalf) {
    if (b.shaders[0] !== a.shaders[0]! + 1) throw badInput(`${b.name} must follow ${a.name}, which is its first half`);
    b.shader = blaming(a.name, () => withFirstHalf(b.shader, a.shader));
    b.shaders.push(...a.shaders);
    opened.splice(opened.indexOf(a), 1);
  }
  const at = (stage: string): Shader | undefined => opened.find(({ shader }) => shader.stage === stage)?.shader;
  const [vertex, evaluation] = [at("vertex"), at("tess-evaluation")];
  return opened.map(({ shader, shaders }) => {
    const linked = { ...shader, isLinked: true };
    const before = evaluation ?? vertex;
    if (shader.stage === "geometry" && before) {
      linked.state = { ...shader.state, inputPrimitive: shader.state.inputPrimitive ?? primitiveFrom(before) };
      if (shader.header?.passthrough) linked.arriving = findAttributeUse(before).outputs;
    }
    return { shaders, lift: (host) => liftShader(linked, host) };
  });
}

/** What reaches a geometry shader: the draw's primitives, or those that tessellation makes. */
export function primitiveFrom({ stage, state }: Pick<Shader, "stage" | "state">): InputPrimitive | undefined {
  const { tessellation, pipeline: { topology } = {} } = state;
  if (stage !== "tess-evaluation")
    return topology && topology !== "patches" ? ASSEMBLIES[topology].primitive : undefined;
  if (!tessellation) return undefined;
  return tessellation.output === "points" ? "points" : tessellation.domain === "isolines" ? "lines" : "triangles";
}
