/** piglit's vertex and fragment shader tests through ACO, judged by their own probes. */
import type { Job } from "../../../src/jobs/job.js";
import { acoGraphics } from "../../corpus/aco/compile.js";
import { acoDrawJob } from "../../corpus/aco/draw.js";
import { replay } from "../../corpus/piglit/script.js";
import { readShaderTest } from "../../corpus/piglit/shader-test.js";
import { Refusal } from "../../corpus/programs.js";
import { check, excluded, Mismatch, type Result, type Suite } from "../harness/suite.js";
import { acoBuildFor, checkBareDumps, checkDrawn, type Drawn, draw } from "../run/aco-builds.js";
import { chosenShaderTests, referenceProgram, texturesOrDiscards } from "../run/piglit-reference.js";

function run(name: string): Result[] {
  const test = readShaderTest(name);
  const program = referenceProgram(test);
  if (Array.isArray(program)) return [excluded(name, ...program)];
  const [build, options] = acoBuildFor(name);
  let shaders: Job["shaders"];
  try {
    shaders = Object.values(acoGraphics(program.vertex, program.fragment, options));
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return [excluded(name, "RADV cannot build it", error.message)];
  }
  let first: Drawn | undefined;
  const result = check(name, build, () => {
    const failure = replay(test, program, (scene) => {
      const drawn = draw(acoDrawJob(scene, options));
      // The script goes on to change the uniforms that the job's memory holds.
      first ??= structuredClone(drawn);
      return drawn.picture;
    });
    if (failure) throw new Mismatch("a probe fails", failure);
  });
  return [
    result,
    { ...result, variant: "all builds" },
    ...(texturesOrDiscards(test) ? [{ ...result, variant: "all builds, with a texture or a discard" }] : []),
    ...checkBareDumps(name, { shaders }),
    ...(first ? checkDrawn(name, first) : []),
  ];
}

export const suite: Suite = { goal: 0.95, cases: chosenShaderTests, run };
