/** The same input gives the same bytes, in any process, on any number of threads, and after any other shaders. */

import { resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { bundleCommand } from "../../build/bundles.js";
import { bytesOf } from "../../corpus/bytes.js";
import { buildDarktable, darktablePrograms } from "../../corpus/darktable.js";
import { compileManyGlsl } from "../../corpus/glslang.js";
import { orRefusal, Refusal } from "../../corpus/programs.js";
import { featuresOfSeed, randomProgram } from "../../corpus/random-glsl/program.js";
import { sceneNamed, sceneNames } from "../../corpus/scenes/catalogue.js";
import { eraseMerges } from "../../corpus/spirv-words.js";
import { NAK, radv } from "../compilers.js";
import { check, excluded, Mismatch, type Result, type Suite } from "../harness/suite.js";
import { compileTwice, type Dump } from "../run/same-bytes.js";

const PROGRAMS = 64;

const unstructured = (spirv: Uint32Array): Dump => ({ code: bytesOf(eraseMerges(spirv)) });

/** Both stages, for each front end. */
export function sceneDumps(name: string): Dump[] {
  const dumps = orRefusal(() => {
    const { program } = sceneNamed(name);
    return [...radv().stages(program), ...NAK.stages(program), ...[program.vertex, program.fragment].map(unstructured)];
  });
  return dumps instanceof Refusal ? [] : dumps;
}

/** Random programs, for each front end. */
export function programDumps(count: number): Dump[] {
  const sources = Array.from({ length: count }, (_, seed) => randomProgram(seed, featuresOfSeed(seed)).source);
  return compileManyGlsl(sources).flatMap((spirv, seed) => [
    ...radv({ waveSize: seed % 3 ? 64 : 32 }).stages(spirv),
    ...NAK.stages(spirv),
    unstructured(spirv),
  ]);
}

function run(target: string): Result[] {
  const corpora: Record<string, Dump[]> = {
    "gl-transitions and glmark2": sceneNames().flatMap(sceneDumps),
    "random programs": programDumps(PROGRAMS),
    "darktable's code objects": darktablePrograms().map((name) => ({ code: buildDarktable(name).bytes })),
  };
  const folder = resolve("build/determinism", target);
  bundleCommand(folder);
  const pairs = compileTwice(resolve(folder, "wavelift.cjs"), Object.values(corpora).flat(), target);
  return Object.entries(corpora).flatMap(([corpus, dumps]) =>
    pairs.splice(0, dumps.length).map(([first, second], index) => {
      const name = `${corpus} ${index}`;
      if (Object.keys({ ...first, ...second }).length === 0) return excluded(name, `refused both times, as ${target}`);
      return check(name, `${corpus}, ${target} and reflection`, () => {
        if (!isDeepStrictEqual(first, second)) throw new Mismatch("the bytes differ", Object.keys(first).join(", "));
      });
    }),
  );
}

export const DETERMINISM: Suite = { cases: () => ["spirv", "wgsl"], run };
