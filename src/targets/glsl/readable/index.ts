/** The passes that make a guest's code read as its source did. SPIR-V input still has its source's shape. */
import type { Pass } from "../../../driver/compilation.js";
import type { GlslStage } from "../stage.js";
import { assignBeforeIfs, nameNarrowInputs } from "./copies.js";
import { declareFields, formRows } from "./fields.js";
import { typeFloats } from "./float-types.js";
import { Graph } from "./graph.js";
import { IDIOMS, POLISH, SIGN_BITS, unscaleCubes } from "./idioms.js";
import { simplifyIndexes } from "./indexes.js";
import { nameThings } from "./naming.js";
import { mergeOutputs } from "./outputs.js";
import type { Rules } from "./patterns.js";
import { findPrecise } from "./precision.js";
import { findDots, findMatrices } from "./products.js";
import { gatherReads } from "./reads.js";
import { sink } from "./schedule.js";
import { gatherAttributes, gatherSiblings } from "./siblings.js";
import { chooseSigns } from "./signs.js";
import { Vectorizer } from "./vectors.js";

type Step = (stage: GlslStage) => void;

function applying(rules: Rules): Step {
  return (stage) => {
    const graph = new Graph(stage);
    rules.apply(graph);
    graph.finish();
  };
}

function vectorize(stage: GlslStage): void {
  const graph = new Graph(stage);
  const vectorizer = new Vectorizer(graph);
  gatherAttributes(graph, vectorizer);
  findDots(graph, vectorizer, true);
  for (const least of [4, 3, 2]) {
    vectorizer.run(least);
    findMatrices(graph, vectorizer);
  }
  findDots(graph, vectorizer, false);
  findMatrices(graph, vectorizer);
  gatherSiblings(graph, vectorizer);
  graph.finish();
}

const STEPS: Record<string, readonly Step[]> = {
  "glsl-types": [gatherReads, typeFloats, formRows, mergeOutputs],
  "glsl-idioms": [
    simplifyIndexes,
    applying(SIGN_BITS),
    ({ c, isExact }) => findPrecise(c.fn, isExact),
    applying(IDIOMS),
  ],
  "glsl-vectors": [vectorize, applying(IDIOMS), unscaleCubes, applying(POLISH)],
  "glsl-names": [
    ({ c }) => chooseSigns(c.fn),
    declareFields,
    nameNarrowInputs,
    ({ c }) => sink(c.fn),
    assignBeforeIfs,
    nameThings,
  ],
};

export const READABLE_PASSES = Object.entries(STEPS).map(
  ([name, steps]): Pass<GlslStage> => ({
    name,
    when: ({ c }) => c.isMachineCode,
    run(stage) {
      for (const step of steps) step(stage);
    },
  }),
);
