/** Random programs of up to a thousand statements, against their source. */
import { compile } from "../../../src/api/compile.js";
import { bindCompute } from "../../corpus/aco/bind.js";
import { acoCompute } from "../../corpus/aco/compile.js";
import { compileGlsl } from "../../corpus/glslang.js";
import { nakDispatch } from "../../corpus/nak/bind.js";
import { RESULT_BINDING, randomProgram } from "../../corpus/random-glsl/program.js";
import { type AsyncSuite, check, excluded, Mismatch, type Result } from "../harness/suite.js";
import { lavapipe } from "../run/devices.js";
import { builtByClang, checkGuest, dispatched, type Guest } from "../run/guests.js";
import { runOnce } from "../run/launch.js";
import { originalDispatch } from "../run/original.js";

/** How many programs there are with each number of statements. */
const PROGRAMS = { 12: 60, 30: 40, 100: 20, 300: 8, 1000: 4 };

/** Where Mesa is wrong. The suite's page has the evidence. */
const MESA_FAULTS: Record<string, { compilers: RegExp; cause: string }> = {
  "100 statements, seed 7": { compilers: /ACO/, cause: "ACO leaves EXEC unrestored" },
  "1000 statements, seed 0": { compilers: /./, cause: "lavapipe miscompiles the source" },
  "1000 statements, seed 1": { compilers: /./, cause: "lavapipe miscompiles the source" },
};

function requirePerThread({ job }: Guest): void {
  const { code, state } = job.shaders[0]!;
  const { waveMode, waveModeReason } = compile(code, { state }).reflection;
  if (waveMode !== "lane") throw new Mismatch(waveModeReason!.replace(/( \(at|, and) .*/, ""), waveMode);
}

export async function checkProgram(size: number, seed: number, compilers = /./): Promise<Result[]> {
  const name = `${size} statements, seed ${seed}`;
  const program = randomProgram(seed, { size, floats: true, exactFloats: true, memory: true, calls: true });
  const spirv = compileGlsl(program.source);
  const wanted = runOnce(originalDispatch(lavapipe(), spirv, program))[RESULT_BINDING]!;
  const waveSize = seed & 1 ? 32 : 64;
  const builds: Record<string, () => Guest> = {
    ACO: () => dispatched(bindCompute(acoCompute(spirv, { waveSize }), program)),
    clang: () => builtByClang(program, waveSize),
    NAK: () => dispatched(nakDispatch(spirv, program)),
  };
  const results: Result[] = [];
  for (const [compiler, build] of Object.entries(builds).filter(([each]) => compilers.test(each))) {
    const fault = MESA_FAULTS[name];
    if (fault?.compilers.test(compiler)) results.push(excluded(`${name}, ${compiler}`, fault.cause));
    else results.push(...(await checkGuest(name, compiler, build, wanted, ["interpreter"])));
    results.push(check(name, `${compiler}, per-thread`, () => requirePerThread(build())));
  }
  return results;
}

export const suite: AsyncSuite = {
  goal: 1,
  ungraded: /per-thread/,
  cases: () =>
    Object.entries(PROGRAMS).flatMap(([size, count]) =>
      Array.from({ length: count }, (_, seed) => `${size} statements, seed ${seed}`),
    ),
  run: (name) => checkProgram(...(name.match(/\d+/g)!.map(Number) as [number, number])),
};
