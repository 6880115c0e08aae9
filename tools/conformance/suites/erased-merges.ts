/** glslang's output for gl-transitions and piglit, structured again with its merges erased, and with them kept. */

import { compile } from "../../../src/api/compile.js";
import { bytesOf } from "../../corpus/bytes.js";
import { digest } from "../../corpus/cache.js";
import { compileGlsl, type GlslStage } from "../../corpus/glslang.js";
import { replay } from "../../corpus/piglit/script.js";
import { readShaderTest } from "../../corpus/piglit/shader-test.js";
import { execute, orRefusal, Refusal } from "../../corpus/programs.js";
import { sceneNamed, sceneNames } from "../../corpus/scenes/catalogue.js";
import type { Program } from "../../corpus/scenes/scene.js";
import { spirvToMsl } from "../../corpus/spirv-tools.js";
import { eraseMerges } from "../../corpus/spirv-words.js";
import { chosenShaderTests, referenceProgram } from "../corpora/piglit-reference.js";
import { check, excluded, Mismatch, type Result, type Suite } from "../harness/suite.js";
import { requireSamePicture, requireValid } from "../run/compare.js";
import { drawOriginal } from "../run/original.js";

const TRANSITIONS = "gl-transitions/";

const TRANSLATIONS: Record<string, (spirv: Uint32Array, stage: GlslStage) => unknown> = {
  "GLSL that glslang accepts": (spirv, stage) =>
    compileGlsl(
      execute("spirv-cross", ["--vulkan-semantics", "--version", "460", "-"], { input: bytesOf(spirv) }).toString(),
      stage,
    ),
  MSL: spirvToMsl,
};

/** Modules without control flow count only for validity, since they would flatter the other shares. */
function checkModule(name: string, original: Uint32Array, stage: GlslStage): [Result[], output: Uint32Array] {
  const erased = eraseMerges(original);
  const { spirv, stats } = compile(bytesOf(erased));
  const results = [check(name, "erased: valid", () => requireValid(spirv))];
  if (erased.length === original.length) return [results, spirv];
  const kept = compile(bytesOf(original));
  const requireNoGuard = (guards: number): void => {
    if (guards > 0) throw new Mismatch("a guard is added", `${guards}`);
  };
  results.push(
    check(name, "erased, with control flow: no guard", () => requireNoGuard(stats.guards)),
    check(name, "kept, with control flow: valid and no guard", () => {
      requireNoGuard(kept.stats.guards);
      if (digest([bytesOf(kept.spirv)]) !== digest([bytesOf(spirv)])) requireValid(kept.spirv);
    }),
  );
  for (const [language, translate] of Object.entries(TRANSLATIONS)) {
    const translated = orRefusal(() => translate(spirv, stage));
    const isExcused = translated instanceof Refusal && orRefusal(() => translate(original, stage)) instanceof Refusal;
    const result = check(name, `erased, with control flow: becomes ${language}`, () => {
      if (translated instanceof Refusal) throw new Mismatch(`it does not become ${language}`, translated.message);
    });
    results.push(isExcused ? excluded(name, `the original does not become ${language}`) : result);
  }
  return [results, spirv];
}

function checkProgram(name: string, original: Program, requireSame: (program: Program) => void): Result[] {
  const [ofVertex, vertex] = checkModule(`${name} (vertex)`, original.vertex, "vert");
  const [ofFragment, fragment] = checkModule(`${name} (fragment)`, original.fragment, "frag");
  return [...ofVertex, ...ofFragment, check(name, "erased: draws the same", () => requireSame({ vertex, fragment }))];
}

function run(name: string): Result[] {
  if (name.startsWith(TRANSITIONS)) {
    const scene = sceneNamed(name);
    return checkProgram(name, scene.program, (program) =>
      requireSamePicture(drawOriginal({ ...scene, program }), drawOriginal(scene)),
    );
  }
  const test = readShaderTest(name);
  const original = referenceProgram(test);
  if (Array.isArray(original)) return [excluded(name, ...original)];
  return checkProgram(name, original, (program) => {
    const failure = replay(test, program, drawOriginal);
    if (failure) throw new Mismatch("a probe fails", failure);
  });
}

export const ERASED_MERGES: Suite = { cases: () => [...sceneNames(TRANSITIONS), ...chosenShaderTests()], run };
