/** 100,000 seeded random graphs under each structurizer, with a sample as SPIR-V through spirv-val and lavapipe. */

import { verifyModule } from "../../../src/analysis/verify.js";
import { structurize } from "../../../src/index.js";
import type { Structurizer } from "../../../src/structure/index.js";
import { structureModule } from "../../../src/structure/ir/index.js";
import { emitSpirv } from "../../../src/targets/spirv/emit.js";
import { bytesOf } from "../../corpus/bytes.js";
import { graphShader, withMaximalReconvergence } from "../../corpus/graphs/programs.js";
import { randomGraph } from "../../corpus/graphs/random.js";
import { traceDifference } from "../../corpus/graphs/traces.js";
import { check, Mismatch, type Result, type Suite, seeds } from "../harness/suite.js";
import { requireSameWords, requireValid } from "../run/compare.js";
import { lavapipe } from "../run/devices.js";
import { runOnce } from "../run/launch.js";
import { originalDispatch } from "../run/original.js";
import { STRUCTURIZERS } from "../run/structurizers.js";

const BATCHES = 100;
const GRAPHS_PER_BATCH = 1000;
const VALIDATED_PER_BATCH = 10;
const BATCHES_PER_EXECUTION = 5;

function checkTraces(seed: number, structurizer: Structurizer): void {
  const graph = randomGraph(seed);
  const difference = traceDifference(graph, structurize(graph, { structurizer }).body);
  if (difference) throw new Mismatch("a trace differs", difference);
}

function validShader(seeds: number[], structurizer: Structurizer) {
  const shader = graphShader(seeds.map(randomGraph));
  structureModule(shader.module, { structurizer });
  verifyModule(shader.module);
  const plain = emitSpirv(shader.module).words;
  const spirv = withMaximalReconvergence(shader.module);
  requireValid(spirv);
  return { ...shader, spirv: lavapipe().profile.features.shaderMaximalReconvergence ? spirv : plain };
}

function checkResults(seed: number, structurizer: Structurizer): void {
  const { spirv, seeds, expected } = validShader([seed], structurizer);
  const inputs = { groups: [1, 1, 1] as const, buffers: { 0: Uint32Array.from(seeds) } };
  requireSameWords(runOnce(originalDispatch(lavapipe(), spirv, inputs))[0]!, bytesOf(Uint32Array.from(expected)));
}

function run(batch: string): Result[] {
  const seeds = Array.from({ length: GRAPHS_PER_BATCH }, (_, index) => Number(batch) * GRAPHS_PER_BATCH + index);
  const mostLanesEnd = (seed: number): boolean => graphShader([randomGraph(seed)]).seeds.filter(Boolean).length > 8;
  const executed = Number(batch) % BATCHES_PER_EXECUTION === 0 ? [seeds.find(mostLanesEnd)!] : [];
  return STRUCTURIZERS.flatMap((name) => [
    ...seeds.map((seed) => check(`graph ${seed}`, `${name}, traces`, () => checkTraces(seed, name))),
    check(`batch ${batch}`, `${name}, spirv-val on ${VALIDATED_PER_BATCH} graphs`, () => {
      validShader(seeds.slice(0, VALIDATED_PER_BATCH), name);
    }),
    ...executed.map((seed) => check(`graph ${seed}`, `${name}, lavapipe`, () => checkResults(seed, name))),
  ]);
}

export const GRAPHS: Suite = { cases: seeds(BATCHES, 2), run };
