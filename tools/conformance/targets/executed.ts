/** The targets that run a build, and leave the verdict to its corpus. */

import type { Job } from "../../../src/jobs/job.js";
import type { Device } from "../../../src/runtime/device.js";
import type { JobOptions } from "../../../src/runtime/job/run.js";
import { checkAsync, excluded } from "../harness/suite.js";
import type { Runner, Target, Trial } from "../matrix.js";
import { runOnDawn } from "../run/dawn.js";
import { interpreter, lavapipe } from "../run/devices.js";
import { compileThroughGlsl } from "../run/glsl.js";
import { runOnce } from "../run/launch.js";
import { recompiledJob } from "../run/recompiled.js";
import { STRUCTURIZERS } from "../run/structurizers.js";

/** `name` tells it from a row's other targets. */
function executing(name: string, run: (job: Job, trial: Trial) => ReturnType<Runner>): Target {
  return async (build, trial) => [
    trial.miscompiled ??
      (await checkAsync(build.name, `${trial.label}, ${name}`, async () => build.judge!((job) => run(job, trial)))),
  ];
}

function spirvOn(name: string, device: (waveSize: number) => Device, options?: JobOptions): Target {
  return executing(name, (job, trial) => {
    const launch = recompiledJob(device(trial.waveSize), job, options);
    trial.outputs ??= launch.compiled.map(({ spirv }) => spirv);
    const contents = runOnce(launch);
    trial.firstRun ??= { job, contents };
    return contents;
  });
}

export const onLavapipe = (name = "lavapipe", options?: JobOptions): Target => spirvOn(name, lavapipe, options);

export const onInterpreter = (name = "interpreter", options?: JobOptions): Target =>
  spirvOn(name, interpreter, options);

export function throughGlsl(name = "GLSL on lavapipe", options?: JobOptions): Target {
  return executing(name, (job) => runOnce(recompiledJob(lavapipe(), job, options, compileThroughGlsl)));
}

export function onDawn(name = "WGSL on Dawn", options?: JobOptions): Target {
  return executing(name, (job) => runOnDawn(job, options));
}

export function underEachStructurizer(device: string, target: typeof onDawn): Target[] {
  return STRUCTURIZERS.map((structurizer) => target(`${structurizer}, ${device}`, { structurizer }));
}

/** Half of the seeds take `auto`, and the others `goto` or `dispatch`, unless that refuses them as it does for SPIR-V. */
export const onDawnBySeed: Target = async (build, trial) => {
  const structurizer = STRUCTURIZERS[Math.max(((Number(build.name) >> 3) % 4) - 1, 0)];
  const results = await onDawn(undefined, { structurizer })(build, trial);
  if (structurizer === "auto" || !/^exit 3: the (goto|dispatch) structurizer/.test(results[0]!.cause ?? ""))
    return results;
  return [
    excluded(build.name, `${structurizer} refuses a barrier, so auto is used`),
    ...(await onDawn()(build, trial)),
  ];
};

const WEBGPU_LACKS = /^exit 3: (?:WebGPU has no|the host has no|.*which needs(?= bindless)) (.*)/;

/** A shader that needs something which WebGPU lacks is listed with that, and not counted. */
export function withinWebGpu(target: Target): Target {
  return async (build, trial) =>
    (await target(build, trial)).map((result) => {
      const lack = WEBGPU_LACKS.exec(result.cause ?? "")?.[1];
      return lack === undefined ? result : excluded(result.name, `WebGPU has no ${lack}`, result.variant);
    });
}

export function onlyFor(compiler: string, target: Target): Target {
  return (build, trial) => (trial.compiler === compiler ? target(build, trial) : []);
}

/** The time that lavapipe takes to compile grows much faster than the code. */
export function onlyUpTo(codeBytes: number, target: Target): Target {
  return (build, trial) =>
    build.job.shaders.every(({ code }) => code.length <= codeBytes) ? target(build, trial) : [];
}
