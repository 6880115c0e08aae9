/** Random control flow from GLSL through both of Mesa's Maxwell compilers, against the original SPIR-V on lavapipe. */
import { compileGlsl } from "../../corpus/glslang.js";
import { nakDispatch } from "../../corpus/nak/bind.js";
import { nouveauDispatch } from "../../corpus/nouveau/dispatch.js";
import { Refusal } from "../../corpus/programs.js";
import { featuresOfSeed, RESULT_BINDING, randomProgram } from "../../corpus/random-glsl/program.js";
import { check, excluded, type Result, type Suite } from "../harness/suite.js";
import { requireSameWords } from "../run/compare.js";
import { lavapipe } from "../run/devices.js";
import { runOnce } from "../run/launch.js";
import { Families } from "../run/maxwell-families.js";
import { originalDispatch } from "../run/original.js";
import { recompiledDispatch } from "../run/recompiled.js";
import { STRUCTURIZERS } from "../run/structurizers.js";

const PROGRAMS = Number(process.env.PROGRAMS ?? 100);

/** Whether a `continue` has two switches between it and its loop. The generator indents each level. */
function continuesThroughTwoSwitches(source: string): boolean {
  const open: string[] = [];
  return source.split("\n").some((line) => {
    const [, indent = "", word = ""] = /^( *)(\w*)/.exec(line)!;
    if (word !== "case" && word !== "default") open.splice(indent.length / 2, open.length, word);
    const loop = open.findLastIndex((head) => ["for", "while", "do"].includes(head));
    return word === "continue" && open.slice(loop).filter((head) => head === "switch").length > 1;
  });
}

function run(name: string): Result[] {
  const seed = Number(name);
  const program = randomProgram(seed, featuresOfSeed(seed));
  const spirv = compileGlsl(program.source);
  const wanted = runOnce(originalDispatch(lavapipe(), spirv, program))[RESULT_BINDING]!;
  const compilers = { NAK: () => nakDispatch(spirv, program), nouveau: () => nouveauDispatch(program.source, program) };
  return Object.entries(compilers).flatMap(([compiler, build]) => {
    if (compiler === "nouveau" && continuesThroughTwoSwitches(program.source)) {
      return [excluded(`seed ${seed}`, "nouveau miscompiles a `continue` inside two switches")];
    }
    try {
      const guest = build();
      const families = new Families();
      families.add({ ...guest, shaders: [guest] });
      const results = STRUCTURIZERS.map((structurizer) =>
        check(`seed ${seed}`, `${compiler}, ${structurizer}`, () => {
          requireSameWords(runOnce(recompiledDispatch(lavapipe(), guest, { structurizer }))[RESULT_BINDING]!, wanted);
        }),
      );
      return results.map((result) => ({ ...result, instructions: families.list }));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return [excluded(`seed ${seed}`, `${compiler} gives no code`, error.message)];
    }
  });
}

export const suite: Suite = { goal: 1, cases: () => Array.from({ length: PROGRAMS }, (_, seed) => `${seed}`), run };
