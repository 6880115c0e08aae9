/** Random control flow from GLSL through ACO, against the original SPIR-V on lavapipe. */
import { bindCompute, type GuestDispatch } from "../../corpus/aco/bind.js";
import { acoCompute } from "../../corpus/aco/compile.js";
import { compileGlsl } from "../../corpus/glslang.js";
import { featuresOfSeed, RESULT_BINDING, randomProgram } from "../../corpus/random-glsl/program.js";
import { check, type Result, type Suite } from "../harness/suite.js";
import { requireSameWords } from "../run/compare.js";
import { interpreter, lavapipe } from "../run/devices.js";
import { runOnce } from "../run/launch.js";
import { originalDispatch } from "../run/original.js";
import { recompiledDispatch } from "../run/recompiled.js";
import { STRUCTURIZERS } from "../run/structurizers.js";

const PROGRAMS = Number(process.env.PROGRAMS ?? 200);

/** The low three bits of a seed choose the features, and the next two the build. */
export function randomGuest(seed: number): GuestDispatch {
  const program = randomProgram(seed, featuresOfSeed(seed));
  const build = { waveSize: seed & 8 ? 32 : 64, family: seed & 16 ? "navi10" : "navi21" } as const;
  return bindCompute(acoCompute(compileGlsl(program.source), build), program);
}

function run(name: string): Result[] {
  const seed = Number(name);
  const program = randomProgram(seed, featuresOfSeed(seed));
  const spirv = compileGlsl(program.source);
  const wanted = runOnce(originalDispatch(lavapipe(), spirv, program))[RESULT_BINDING]!;
  const guest = randomGuest(seed);
  const waveSize = guest.state.waveSize!;
  const forms = [
    ...STRUCTURIZERS.map((structurizer) => ({
      variant: `${structurizer}, lavapipe`,
      device: lavapipe(),
      options: { structurizer },
    })),
    { variant: "auto, interpreter", device: interpreter(waveSize), options: {} },
    {
      variant: "dispatch --keep-masks, interpreter",
      device: interpreter(waveSize),
      options: { structurizer: "dispatch", keepMasks: true } as const,
    },
  ];
  return forms.map(({ variant, device, options }) =>
    check(`seed ${seed}`, variant, () => {
      requireSameWords(runOnce(recompiledDispatch(device, guest, options))[RESULT_BINDING]!, wanted);
    }),
  );
}

export const suite: Suite = { goal: 1, cases: () => Array.from({ length: PROGRAMS }, (_, seed) => `${seed}`), run };
