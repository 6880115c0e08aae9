/** Ladders of 64 bits become the host's operations on words. */
import { expect, test } from "vitest";
import { interpreter } from "../../tools/conformance/run/devices.js";
import { runOnce } from "../../tools/conformance/run/launch.js";
import { recompiledDispatch } from "../../tools/conformance/run/recompiled.js";
import { Random } from "../../tools/corpus/random.js";
import { acoCompute, bindCompute, compileGlsl, disassembleSpirv, wordsOf } from "../support/toolchain.js";

/** High words repeat, and a third of the lanes are switched off. */
const WORDS = new Random(1).words(128).map((word, at) => (at % 2 ? (word % 3) - 1 : word));
const VALUES = [...new BigUint64Array(WORDS.buffer)];
const signed = (value) => BigInt.asIntN(64, value);
const sum = (all) => all.reduce((x, y) => x + y, 0n);

test.each([
  ["subgroupAdd(x)", sum],
  ["subgroupMax(x)", (all) => BigUint64Array.from(all).sort().at(-1)],
  ["subgroupMin(int64_t(x))", (all) => all.reduce((x, y) => (signed(x) < signed(y) ? x : y))],
])("%s", (expression, model) => {
  const source = compileGlsl(`#version 450
    #extension GL_EXT_shader_explicit_arithmetic_types : require
    #extension GL_EXT_shader_subgroup_extended_types_int64 : require
    #extension GL_KHR_shader_subgroup_arithmetic : require
    layout(local_size_x = 64) in;
    layout(binding = 0) buffer Data { uint64_t values[]; };
    void main() {
      uint64_t x = values[gl_LocalInvocationID.x];
      if (uint(x) % 3u != 0u) values[gl_LocalInvocationID.x] = ${expression};
    }`);
  const guest = bindCompute(acoCompute(source, { waveSize: 64 }), { groups: [1, 1, 1], buffers: { 0: WORDS } });
  const active = VALUES.filter((value) => BigInt.asUintN(32, value) % 3n !== 0n);
  const wanted = VALUES.map((value) => (active.includes(value) ? model(active) : value));
  const launch = recompiledDispatch(interpreter(64), guest, { verifyEach: true });
  expect([...wordsOf(runOnce(launch)[0])]).toEqual([...new Uint32Array(BigUint64Array.from(wanted).buffer)]);
  expect(disassembleSpirv(launch.compiled[0].spirv)).not.toMatch(/Shuffle/);
});
