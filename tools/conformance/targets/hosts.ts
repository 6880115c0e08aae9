/** The target that compiles guest code for the named hosts, and has each judged by its own tools. */

import type { HostName } from "../../../src/host/options.js";
import type { Reflection } from "../../../src/host/reflection.js";
import { compile, compilePipeline } from "../../../src/index.js";
import type { Job } from "../../../src/jobs/job.js";
import { times } from "../../../src/support/lists.js";
import { check, Mismatch } from "../harness/suite.js";
import type { Target } from "../matrix.js";
import { requireMsl, requireValid } from "../run/compare.js";

/** For a vertex shader that runs as compute. */
const ATTRIBUTES = times(32, (location) => ({
  location,
  format: "R32G32B32A32_SFLOAT",
  buffer: 0,
  offset: 16 * location,
  stride: 512,
}));

function modulesOf({ shaders }: Job, base: HostName): { spirv: Uint32Array; reflection: Reflection }[] {
  const stages = shaders.map(({ code, state, entry }) => ({ shader: code, state, entry }));
  if (stages.length === 1) return stages.map(({ shader, ...rest }) => compile(shader, { ...rest, host: { base } }));
  const compiled = compilePipeline({ stages, state: { attributes: ATTRIBUTES } }, { host: { base } });
  return compiled.stages.map(({ spirv }, at) => ({ spirv, reflection: compiled.reflection.stages[at]! }));
}

export const forNamedHosts: Target = ({ name, job }, { compiler }) => {
  if (/glslang|SPIR-V/.test(compiler)) return [];
  let forAndroid: Reflection[] = [];
  const results = [
    check(name, "moltenvk, becomes MSL", () => {
      for (const { spirv } of modulesOf(job, "moltenvk")) requireMsl(spirv);
    }),
    check(name, "android, valid", () => {
      const modules = modulesOf(job, "android");
      forAndroid = modules.map(({ reflection }) => reflection);
      for (const { spirv } of modules) requireValid(spirv, "vulkan1.1");
    }),
  ];
  const withinLimits = (): void => {
    const past = forAndroid
      .flatMap(({ assumptions }) => assumptions)
      .find(({ field }) => /^host\.profile\.(limits|\w+Bytes)/.test(field));
    if (past) throw new Mismatch(`it is past ${past.field.split(".").at(-1)}`, past.reason);
  };
  return forAndroid.length === 0 ? results : [...results, check(name, "android, within its limits", withinLimits)];
};
