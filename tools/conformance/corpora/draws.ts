/** Vertex and fragment shaders, judged by the picture that their own SPIR-V draws on lavapipe, or by their probes. */

import { replay } from "../../corpus/piglit/script.js";
import { readShaderTest, type ShaderTest } from "../../corpus/piglit/shader-test.js";
import { orRefusal, Refusal } from "../../corpus/programs.js";
import { sceneNamed, sceneNames } from "../../corpus/scenes/catalogue.js";
import { randomScene, wholeQuads } from "../../corpus/scenes/random-scene.js";
import { agreement, type Picture, type Program, type Scene } from "../../corpus/scenes/scene.js";
import { VKBASALT_NAMES, vkBasaltScene } from "../../corpus/scenes/vkbasalt.js";
import type { SpirvCompiler } from "../compilers.js";
import { excluded, Mismatch, seeds } from "../harness/suite.js";
import type { Build, Corpus, Runner, Target } from "../matrix.js";
import { requireDrawn, requireSamePicture } from "../run/compare.js";
import { pictureOf } from "../run/launch.js";
import { drawOriginal } from "../run/original.js";
import { chosenShaderTests, referenceProgram, texturesOrDiscards } from "./piglit-reference.js";

/** `compared` keeps the part of a picture that counts. */
function drawing(name: string, scene: Scene, wanted: Picture, compared = (picture: Picture): Picture => picture) {
  return (compiler: SpirvCompiler): Build[] => {
    const job = compiler.draw(scene);
    const judge = async (run: Runner): Promise<void> =>
      requireSamePicture(compared(pictureOf(job, await run(job))), compared(wanted));
    return [{ name, job, judge }];
  };
}

/** The third-party scenes whose name starts so. */
export function scenes(prefix = ""): Corpus<SpirvCompiler> {
  return {
    cases: () => sceneNames(prefix),
    open(name) {
      const scene = orRefusal(() => sceneNamed(name));
      if (scene instanceof Refusal) return excluded(name, "a template that glslang cannot build", scene.message);
      const wanted = drawOriginal(scene);
      if (agreement(wanted, scene.target) > 0.9) return excluded(name, "the original draws next to nothing");
      const buildWith = drawing(name, scene, wanted);
      return (compiler) => buildWith(compiler).map((build) => ({ ...build, group: name.split("/")[0] }));
    },
  };
}

export const VKBASALT: Corpus<SpirvCompiler> = {
  cases: () => VKBASALT_NAMES,
  open(name) {
    const scene = vkBasaltScene(name);
    const wanted = drawOriginal(scene);
    requireDrawn(wanted, scene.target);
    return drawing(name, scene, wanted);
  },
};

export const RANDOM_SCENES: Corpus<SpirvCompiler> = {
  cases: seeds(105),
  open(name) {
    const scene = randomScene(Number(name));
    return drawing(name, scene, drawOriginal(scene), wholeQuads);
  },
};

/** Stops a script at a draw, before it goes on to change the scene's uniforms. */
class Reached {
  constructor(readonly scene: Scene) {}
}

/** Those of piglit's tests whose original passes. */
function shaderTests(
  open: (test: ShaderTest, program: Program) => (compiler: SpirvCompiler) => Build[],
): Corpus<SpirvCompiler> {
  return {
    cases: chosenShaderTests,
    open(name) {
      const test = readShaderTest(name);
      const program = referenceProgram(test);
      return Array.isArray(program) ? excluded(name, ...program) : open(test, program);
    },
  };
}

export const PIGLIT_FIRST_DRAWS = shaderTests((test, program) => {
  try {
    replay(test, program, (scene) => {
      throw new Reached(scene);
    });
    return () => [];
  } catch (stop) {
    if (!(stop instanceof Reached)) throw stop;
    return drawing(test.name, stop.scene, drawOriginal(stop.scene));
  }
});

/** A script cannot wait, so these take only the targets that answer at once. */
export const PIGLIT_SCRIPTS = shaderTests((test, program) => (compiler) => {
  const judge = (run: Runner): void => {
    const failure = replay(test, program, (scene) => {
      // The script goes on to change the uniforms that the job's memory holds.
      const job = structuredClone(compiler.draw(scene));
      const contents = run(job);
      if (contents instanceof Promise) throw new Error("A script cannot wait for this target.");
      return pictureOf(job, contents);
    });
    if (failure) throw new Mismatch("a probe fails", failure);
  };
  return [{ name: test.name, job: { shaders: compiler.stages(program) }, judge }];
});

/** Counts each of piglit's scripts again in the sums over all compilers. */
export function withScriptTotals(target: Target): Target {
  return async (build, trial) => {
    const [result] = await target(build, trial);
    const totals = ["all builds", "all builds, with a texture or a discard"];
    const counted = totals.slice(0, texturesOrDiscards(readShaderTest(build.name)) ? 2 : 1);
    return [result!, ...counted.map((variant) => ({ ...result!, variant }))];
  };
}
