/** Builds the GPU benchmark into one folder that needs only Node and a Vulkan driver: guest code, wavelift, koffi. */

import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { serialize } from "node:v8";
import { Command } from "commander";
import type { Job } from "../../src/jobs/job.js";
import { buildCase, builds as waveBuilds } from "../../tools/conformance/corpora/waves.js";
import { spirvDrawJob } from "../../tools/conformance/run/original.js";
import { acoDrawJob } from "../../tools/corpus/aco/draw.js";
import { nakDrawJob } from "../../tools/corpus/nak/bind.js";
import { Refusal } from "../../tools/corpus/programs.js";
import { sceneNamed, sceneNames } from "../../tools/corpus/scenes/catalogue.js";
import { randomScene } from "../../tools/corpus/scenes/random-scene.js";
import { scaledScene } from "../../tools/corpus/scenes/scaled.js";
import type { Scene } from "../../tools/corpus/scenes/scene.js";
import { transitionScene, transitions } from "../../tools/corpus/scenes/transitions.js";
import { packProgram } from "./carry.js";
import { CASES_FILE, type Cases, type DrawCase, KERNEL_PROGRAM } from "./cases.js";
import { instancedScene } from "./instanced-scene.js";
import { kernelCases } from "./kernel-cases.js";

/** One wave of 64, and a ragged workgroup of several. */
const CHECKED_SIZES = / (64x1x1|7x5x2)$/;

/** Targets start as zeros, which need no room in the file. */
function drawCase(name: string, scene: Scene): DrawCase {
  const original = spirvDrawJob(scene);
  const target = { ...original.draw!.targets[0]!, bytes: undefined };
  const retarget = (job: Job): Job => ({ ...job, draw: { ...job.draw!, targets: [target] } });
  const builds = {
    "rdna2 wave64": retarget(acoDrawJob(scene, { waveSize: 64, ngg: true })),
    "rdna2 wave32": retarget(acoDrawJob(scene, { waveSize: 32, ngg: true })),
    gcn: retarget(acoDrawJob(scene, { family: "bonaire" })),
    maxwell: retarget(nakDrawJob(scene)),
  };
  return { name, original: retarget(original), builds };
}

/** Ten or more, with at least five digits. */
const MAGIC_NUMBER = /(?<![\d.])(?=[\d.]{6})(\d)(\d+)\.(\d*)/g;

/** `fract(sin(x) * 43758.5)` makes another picture of any change in rounding, and `fract(sin(x) * 4.37585)` does not. */
function tamedCase(name: string, side: number): DrawCase | undefined {
  const transition = transitions().find((each) => name === `gl-transitions/${each.name}`);
  const glsl = transition?.glsl.replace(MAGIC_NUMBER, "$1.$2$3");
  if (!transition || !glsl?.includes("sin") || glsl === transition.glsl) return undefined;
  return drawCase(`${name}, tamed`, transitionScene({ ...transition, glsl }, side, side));
}

function fragmentCases(names: readonly string[], side: number): DrawCase[] {
  return names.flatMap((name) => {
    try {
      return [{ ...drawCase(name, sceneNamed(name, side, side)), tamed: tamedCase(name, side) }];
    } catch (error) {
      // Some of glmark2's shaders are only templates.
      if (error instanceof Refusal && name.startsWith("glmark2/")) return [];
      throw error;
    }
  });
}

const { out, small, shaders } = new Command("bench gpu")
  .option("--out <folder>", "where to put the benchmark", "build/gpu-bench")
  .option("--small", "a size that a software driver can rehearse", false)
  .option("--shaders <pattern>", "packs only the shaders whose name matches", (text) => new RegExp(text), /./)
  .parse()
  .opts<{ out: string; small: boolean; shaders: RegExp }>();

const side = small ? 64 : 1024;
const sampled = (names: string[]): string[] => names.filter((_, index) => !small || index % 10 === 0);
const ifWanted = <Case>(name: string, make: (name: string) => Case[]): Case[] => (shaders.test(name) ? make(name) : []);
const cases: Cases = {
  kernels: kernelCases(shaders, small),
  waveChecks: ifWanted("waves checks", () =>
    sampled(waveBuilds().filter((name) => CHECKED_SIZES.test(name))).map((name) => ({ name, ...buildCase(name) })),
  ),
  drawChecks: ifWanted("draw checks", () =>
    Array.from({ length: small ? 2 : 40 }, (_, seed) => drawCase(`random scene ${seed}`, randomScene(seed))),
  ),
  ownDraws: [
    ...ifWanted("instanced vertex shader", (name) => [drawCase(name, instancedScene(side))]),
    ...sampled(["blur", "blur by size", "copy", "dither"]).flatMap((pass) =>
      ifWanted(`texels ${pass}`, (name) => [drawCase(name, scaledScene(pass, side))]),
    ),
  ],
  fragmentShaders: fragmentCases(
    sampled(sceneNames()).filter((name) => shaders.test(name)),
    side,
  ),
};
mkdirSync(out, { recursive: true });
writeFileSync(join(out, CASES_FILE), serialize(cases));

packProgram("bench/gpu/main.ts", out, "bench.mjs");
packProgram("bench/gpu/kernel-process.ts", out, KERNEL_PROGRAM);
console.log(`Run it with: node ${join(out, "bench.mjs")} --out FOLDER`);
