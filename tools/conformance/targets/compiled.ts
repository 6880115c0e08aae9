/** The targets that compile a build, and have the output judged without running it. */
import { profileOf } from "../../../playground/src/webgpu/device.js";
import { loadShader } from "../../../src/driver/load.js";
import { compile, compileToWgsl, decompile } from "../../../src/index.js";
import type { JobShader } from "../../../src/jobs/job.js";
import { WaveliftError } from "../../../src/support/errors.js";
import { spirvFault } from "../../corpus/spirv-tools.js";
import { check, checkAsync, excluded, Mismatch } from "../harness/suite.js";
import type { Target } from "../matrix.js";
import { requireMsl, requireValid } from "../run/compare.js";
import { dawn, requireAcceptedWgsl } from "../run/dawn.js";
import { spirvOfGlsl } from "../run/glsl.js";

export const validSpirv: Target = ({ name, job }, trial) => [
  check(name, `${trial.label}, valid`, () => {
    const outputs = job.shaders.map(({ code, state, entry }) => compile(code, { state, entry }).spirv);
    trial.outputs ??= outputs;
    for (const spirv of outputs) requireValid(spirv);
  }),
];

/** Each stage that an earlier target made goes through SPIRV-Cross. */
export const becomesMsl: Target = ({ name }, { outputs = [] }) =>
  outputs.map((spirv) => check(name, "becomes MSL", () => requireMsl(spirv)));

/** It comes out in `lane` mode. */
export const perThread: Target = ({ name, job }, { label }) =>
  job.shaders.map(({ code, state, entry }) =>
    check(name, label, () => {
      const { waveMode, waveModeReason } = compile(code, {
        state: { workgroupSize: job.workgroupSize, ...state },
        entry,
      }).reflection;
      if (waveMode !== "lane") throw new Mismatch(waveModeReason!.replace(/( \(at|, and) .*/, ""), waveMode);
    }),
  );

/** For the default host, which has no optional feature. What needs one is compiled for Dawn's own. */
async function wgslOf({ code, state, entry }: JobShader): Promise<string> {
  try {
    return compileToWgsl(code, { state, entry }).wgsl;
  } catch (error) {
    if (!(error instanceof WaveliftError && /subgroup/.test(error.message))) throw error;
    return compileToWgsl(code, { state, entry, host: { profile: profileOf(await dawn()) } }).wgsl;
  }
}

/** For some of piglit's OpenGL shaders, glslang writes what Vulkan forbids. */
function isInvalidSpirv({ code, state }: JobShader): boolean {
  return loadShader(code, undefined, { state }).isa === "spirv" && spirvFault(code) !== undefined;
}

export const acceptedWgsl: Target = async ({ name, job }, { compiler }) => [
  await checkAsync(name, compiler, async () => {
    for (const stage of job.shaders) await requireAcceptedWgsl(await wgslOf(stage));
  }),
];

/** glslang takes each stage, and makes valid SPIR-V of it. */
export const acceptedGlsl: Target = ({ name, job }, { compiler }) => [
  check(name, compiler, () => {
    for (const { code, state, entry } of job.shaders) requireValid(spirvOfGlsl(decompile(code, { state, entry })));
  }),
];

/** What fails is not counted if its input is no valid SPIR-V. */
export function ifInputIsValid(target: Target): Target {
  return async (build, trial) =>
    (await target(build, trial)).map((result) =>
      result.outcome === "failed" && build.job.shaders.some(isInvalidSpirv)
        ? excluded(build.name, "glslang writes invalid SPIR-V for it")
        : result,
    );
}
