/** Guest waves on the browser's subgroups. */
import { expect, test } from "vitest";
import { profileOf } from "../../playground/src/webgpu/device.js";
import { compileToWgsl } from "../../src/index.js";
import { buildCase, onDawnSubgroups } from "../../tools/conformance/corpora/waves.js";
import { dawn, requireAcceptedWgsl } from "../../tools/conformance/run/dawn.js";
import { dispatchJob } from "../../tools/conformance/run/recompiled.js";
import { assemble } from "../support/toolchain.js";

test.each(["divergent-scan wave32 64x1x1", "ballot wave64 7x5x2", "reductions maxwell 7x5x2"])(
  "%s runs on them",
  async (name) => {
    const built = buildCase(name);
    const { code, state } = built.guest;
    const { wgsl, reflection } = compileToWgsl(code, { state, host: { profile: profileOf(await dawn()) } });
    expect(wgsl).toContain(`@subgroup_size(${reflection.needs.subgroupSize})`);
    expect(reflection.needs.features).toEqual(expect.arrayContaining(["subgroups", "subgroup-size-control"]));
    const results = await onDawnSubgroups({ ...built, name, job: dispatchJob(built.guest) });
    expect(results.map(({ outcome, cause }) => cause ?? outcome)).toEqual(["passed"]);
  },
);

test("an adapter of several sizes has them only where a shader can ask for one", () => {
  const profileWith = (...features) =>
    profileOf({ features: new Set(features), limits: {}, adapterInfo: { subgroupMinSize: 8, subgroupMaxSize: 16 } });
  expect(profileWith("subgroups").subgroupSize).toBeUndefined();
  expect(profileWith("subgroups", "subgroup-size-control")).toMatchObject({
    subgroupSize: 16,
    subgroupStages: ["compute"],
  });
});

test("a vertex is a wave by itself", async () => {
  const code = assemble("v_readfirstlane_b32 s0, v0\nv_cvt_f32_u32 v1, s0\nexp pos0 v1, v1, v1, v1 done\ns_endpgm");
  const state = { isa: "rdna2", stage: "vertex", ngg: false };
  const { wgsl } = compileToWgsl(code, { state, host: { profile: { subgroupSize: 32 } } });
  expect(wgsl).not.toContain("subgroup");
  await requireAcceptedWgsl(wgsl);
});
