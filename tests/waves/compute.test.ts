/** Which mode a compute shader gets, and what it pays. */
import { describe, expect, test } from "vitest";
import { compile, compileToWgsl } from "../../src/index.js";
import { interpreter } from "../../tools/conformance/run/devices.js";
import { recompiledDispatch } from "../../tools/conformance/run/recompiled.js";
import { nakDispatch } from "../../tools/corpus/nak/bind.js";
import { acoCompute, compileGlsl, disassembleSpirv } from "../support/toolchain.js";

function glslSource(body, threads) {
  return `#version 460
    #extension GL_KHR_shader_subgroup_arithmetic : require
    #extension GL_KHR_shader_subgroup_quad : require
    layout(local_size_x = ${threads}) in;
    layout(binding = 0) buffer Data { uint data[]; };
    layout(push_constant) uniform Push { uint count; };
    shared uint s[512];
    void main() { uint i = gl_LocalInvocationID.x, at = gl_GlobalInvocationID.x; ${body} }`;
}

const glslShader = (body, threads = 128, waveSize = 64) =>
  acoCompute(compileGlsl(glslSource(body, threads)), { waveSize });

const compileFor = ({ code, state }, options = {}) => compile(code, { state, ...options });
const on = (subgroupSize) => ({ host: { profile: { subgroupSize } } });
const count = ({ spirv }, pattern) => disassembleSpirv(spirv).match(new RegExp(pattern, "g"))?.length ?? 0;

describe("the mode", () => {
  const sum = glslShader("data[at] = subgroupAdd(data[at]);");

  test.each([
    [64, "subgroup", 128, "the host's subgroup holds one wave of 64"],
    [128, "subgroup", 128, "the host's subgroup holds 2 waves of 64"],
    [32, "emulated", 64, "the host's subgroup of 32 is narrower than the wave of 64"],
    [undefined, "emulated", 128, "the host has no subgroups"],
  ])("on subgroups of %s is %s", (subgroupSize, mode, invocations, reason) => {
    const { reflection } = compileFor(sum, on(subgroupSize));
    expect(reflection).toMatchObject({ waveMode: mode, entryPoints: [{ workgroup_size: [invocations, 1, 1] }] });
    expect(reflection.waveModeReason).toContain(reason);
    expect(reflection.needs.subgroupSize).toBe(subgroupSize);
  });

  test("that cannot be exact is refused", () => {
    expect(() => compileFor(sum, { waveMode: "lane" })).toThrow("lane mode cannot run this shader");
    expect(() => compileFor(sum, { waveMode: "subgroup", ...on(32) })).toThrow("narrower than the wave of 64");
  });

  test("subgroup, with no host given, asks for a subgroup as wide as the wave", () => {
    expect(compileFor(sum, { waveMode: "subgroup" }).reflection.needs).toMatchObject({ subgroupSize: 64 });
  });

  test.each([128, 1024])(
    "without subgroups, the text for %i threads is not as many times as long as a wave",
    (threads) => {
      const work = `uint x = data[at];${"if (x % 5u == 1u) x = x * x + data[x & 63u]; x ^= x >> 3;".repeat(40)}`;
      const [plain, summed] = ["x", "subgroupAdd(x)"].map((result) => {
        const { code, state } = glslShader(`${work} barrier(); data[at] = ${result};`, threads);
        return compileToWgsl(code, { state, ignoreLockStep: true }).wgsl.length;
      });
      expect(summed / plain).toBeLessThan(1.5 * Math.ceil(threads / 256));
    },
  );

  test("leaves a reduction to the host's own operation", () => {
    const result = compileFor(sum, on(32));
    expect([count(result, "OpGroupNonUniformIAdd"), count(result, "OpGroupNonUniform")]).toEqual([1, 1]);
  });
});

describe("Maxwell code in whole warps", () => {
  const compiled = (body) => {
    const spirv = compileGlsl(glslSource(body, 128));
    const inputs = { groups: [1, 1, 1], buffers: { 0: new Uint32Array(128) }, pushConstants: Uint32Array.of(1) };
    return recompiledDispatch(interpreter(32), nakDispatch(spirv, inputs)).compiled[0];
  };

  test.each(["subgroupAdd", "subgroupInclusiveAdd"])("leaves %s to the host's own operation", (operation) => {
    const result = compiled(`data[at] = ${operation}(data[at]);`);
    expect([count(result, "OpGroupNonUniformIAdd"), count(result, "OpGroupNonUniform")]).toEqual([1, 1]);
  });

  test("needs no fence beside a barrier", () => {
    const result = compiled("s[i] = at; barrier(); data[at] = s[127 - i];");
    expect([count(result, "OpControlBarrier"), count(result, "OpMemoryBarrier")]).toEqual([1, 0]);
  });
});

describe("barriers that are already uniform cost nothing more", () => {
  const cases = {
    "a tree reduction": `s[i] = data[at]; barrier();
      for (uint step = count & 127; step > 0; step /= 2) { if (i < step) s[i] += s[i + step]; barrier(); }
      data[at] = s[0];`,
    "a strided copy into two arrays": `for (uint k = i; k < count; k += 128) { s[k] = data[k]; s[k + 256] += k; }
      barrier(); data[at] = s[data[at] & 511];`,
    "an exit on a word of shared memory": `if (i == 0) s[511] = data[0]; barrier();
      if (s[511] == 0) { data[at] = 1; return; }
      s[i] = count; barrier(); data[at] = s[127 - i];`,
    "own words by a remainder": `barrier(); data[4 * at + 1 + (i * count) % 3] = 1; data[4 * at] = data[4 * at + 2];`,
    "tiles in a loop": `uint r = 0;
      for (uint tile = 0; tile < count; tile++) {
        s[i] = data[tile * 128 + i]; s[i + 128] = data[i]; barrier();
        for (uint k = 0; k < count; k++) r += s[k] * s[128 + (k ^ i)];
        barrier();
      }
      data[at] = r;`,
  };

  test.each(Object.entries(cases))("%s", (_, body) => {
    const result = compileFor(glslShader(body));
    expect(result.reflection.waveMode).toBe("lane");
    expect(count(result, "OpControlBarrier")).toBe(body.match(/barrier\(\)/g).length);
    expect(count(result, "OpAtomic|OpGroupNonUniform")).toBe(0);
  });

  test("nor does one wave whose threads keep to their own elements", () => {
    expect(count(compileFor(glslShader("s[i] = data[at]; data[at] = s[i] + count;", 64)), "OpControlBarrier")).toBe(0);
  });
});

test("a loop bound that a store might change gets a barrier, and no vote", () => {
  const result = compileFor(
    glslShader(`if (i == 0) s[511] = data[0]; barrier();
      uint turns = s[511];
      s[i + count] = i;
      for (uint turn = 0; turn < turns; turn++) { barrier(); s[i] += turn; }
      barrier(); data[at] = s[127 - i];`),
    { ignoreLockStep: true },
  );
  expect([count(result, "OpControlBarrier"), count(result, "OpAtomic")]).toEqual([4, 0]);
});

describe("an overwrite that cannot be proved harmless", () => {
  const shader = glslShader("s[i] = data[at]; barrier(); s[i] = s[i ^ count]; barrier(); data[at] = s[127 - i];");

  test.each([
    [on(64), "lane", 3],
    [on(32), "lane", 3],
    [{ waveMode: "subgroup", ...on(64) }, "subgroup", 3],
    [{ ignoreLockStep: true, ...on(64) }, "lane", 2],
  ])("with %j is in %s mode, with %i barriers", (options, mode, barriers) => {
    const result = compileFor(shader, options);
    expect([result.reflection.waveMode, count(result, "OpControlBarrier")]).toEqual([mode, barriers]);
    expect(result.assumptions.filter(({ kind }) => kind === "behaviour")).toEqual([]);
  });
});
