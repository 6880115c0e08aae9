import { expect, test } from "vitest";
import { decompile } from "../../src/index.js";
import { times } from "../../src/support/lists.js";
import { GCN_BUILDS } from "../../tools/conformance/compilers.js";
import { interpreter } from "../../tools/conformance/run/devices.js";
import { runOnce } from "../../tools/conformance/run/launch.js";
import { recompiledDispatch } from "../../tools/conformance/run/recompiled.js";
import { compileGlsl, wordsOf } from "../support/toolchain.js";

test.each([
  ["Inclusive", (lane) => (lane * (lane + 1)) / 2],
  ["Exclusive", (lane) => (lane * (lane - 1)) / 2],
])("ACO's %s scan by swizzles becomes the host's", (kind, sum) => {
  const spirv = compileGlsl(`#version 450
    #extension GL_KHR_shader_subgroup_arithmetic : require
    layout(local_size_x = 64) in;
    layout(binding = 0) buffer A { uint a[]; };
    void main() { a[gl_LocalInvocationID.x] = subgroup${kind}Add(a[gl_LocalInvocationID.x]); }`);
  const guest = GCN_BUILDS.ACO.bind(spirv, { buffers: { 0: Uint32Array.from(times(64, Number)) }, groups: [1, 1, 1] });
  expect([...wordsOf(runOnce(recompiledDispatch(interpreter(32), guest, { verifyEach: true }))[0])]).toEqual(
    times(64, (lane) => Math.abs(sum(lane))),
  );
  const text = decompile(guest.code, { state: guest.state, host: { profile: { subgroupSize: 32 } } });
  expect(text).toMatch(/subgroup(In|Ex)clusiveAdd/);
  expect(text).not.toMatch(/subgroupShuffle/);
});
