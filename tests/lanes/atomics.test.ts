/** An aggregated atomic is undone only where that changes nothing. The wave that keeps its masks is the judge. */
import { expect, test } from "vitest";
import { compile, WaveliftError } from "../../src/index.js";
import { interpreter } from "../../tools/conformance/run/devices.js";
import { runOnce } from "../../tools/conformance/run/launch.js";
import { recompiledDispatch } from "../../tools/conformance/run/recompiled.js";
import { acoCompute, bindCompute, compileGlsl, wordsOf } from "../support/toolchain.js";

/** The total starts at 77, `cap` is 10, and a lane's own word is 0 in a third of the lanes. */
const WORDS = Uint32Array.from({ length: 66 }, (_, at) => (at < 2 ? [77, 10][at] : at % 3 === 2 ? 0 : (at * 37) % 101));

function build(body, waveSize) {
  const source = `#version 450
    ${["basic", "ballot", "arithmetic"].map((name) => `#extension GL_KHR_shader_subgroup_${name} : require`).join("\n")}
    layout(local_size_x = ${waveSize}) in;
    layout(binding = 0) buffer Data { uint total, cap, words[]; };
    void main() {
      uint id = gl_LocalInvocationID.x, x = words[id], u = cap;
      if (x != 0u) { uint n = subgroupBallotBitCount(subgroupBallot(true)); ${body}; }
      words[id] = x;
    }`;
  return bindCompute(acoCompute(compileGlsl(source), { waveSize }), { groups: [1, 1, 1], buffers: { 0: WORDS } });
}

/** The interpreter serves a subgroup's atomics by lane number, as the aggregated form does. */
function run(guest, options = {}) {
  return [...wordsOf(runOnce(recompiledDispatch(interpreter(guest.state.waveSize), guest, options))[0])];
}

const modeOf = ({ code, state }) => compile(code, { state }).stats.waveMode;
const activeIn = (waveSize) => [...WORDS.subarray(2, 2 + waveSize)].filter(Boolean);

test.each([
  ["a clamped count", "atomicAdd(total, min(n, u))", () => 87],
  ["a count that is exact but for a full wave", "atomicAdd(total, n & 31u)", (all) => 77 + (all.length & 31)],
  ["the first lane's own word", "atomicAdd(total, x)", (all) => 77 + all[0]],
  ["the greatest of the first lane alone", "atomicMax(total, x + 40u)", (all) => Math.max(77, all[0] + 40)],
  ["a shared word, once", "atomicAdd(total, u)", () => 87],
  ["a count under xor", "atomicXor(total, n)", (all) => 77 ^ all.length],
])("an elected lane applies %s", (_, atomic, expected) => {
  for (const waveSize of [32, 64]) {
    expect(run(build(`if (subgroupElect()) ${atomic}`, waveSize))[0]).toBe(expected(activeIn(waveSize)));
  }
});

const AGGREGATED = ["Add", "Xor", "Min", "Or"].flatMap((kind) =>
  ["u", "x", "3u"].map((v) => `x = atomic${kind}(total, ${v})`),
);

test.each([...AGGREGATED, "atomicXor(total, 0u)"])("%s is proved", (body) => {
  for (const guest of [32, 64].map((waveSize) => build(body, waveSize))) {
    expect(modeOf(guest)).toBe("lane");
    expect(run(guest)).toEqual(run(guest, { keepMasks: true }));
  }
});

test("a full wave's reduction of a choice is undone too", () => {
  const source = `#version 450
    #extension GL_KHR_shader_subgroup_arithmetic : require
    layout(local_size_x = 64) in;
    layout(binding = 0) buffer Data { uint total, cap, words[]; };
    void main() {
      uint x = words[gl_LocalInvocationID.x], all = subgroupAdd(x > 50u ? 0u : x);
      if (subgroupElect()) atomicAdd(total, all);
    }`;
  const guest = bindCompute(acoCompute(compileGlsl(source)), { groups: [1, 1, 1], buffers: { 0: WORDS } });
  expect(modeOf(guest)).toBe("lane");
  expect(run(guest)[0]).toBe(activeIn(64).reduce((sum, word) => sum + (word > 50 ? 0 : word), 77));
});

test("out of range, each lane still gets its prefix", () => {
  const guest = build("x = atomicAdd(words[1000], x)", 32);
  const own = [...WORDS.subarray(2, 34)];
  const prefixes = own.map((word, lane) => word && own.slice(0, lane).reduce((sum, each) => sum + each, 0));
  expect(run(guest).slice(2, 34)).toEqual(prefixes);
  expect(compile(guest.code, { state: guest.state }).reflection.specialized).toContainEqual(
    expect.objectContaining({ field: "size", mask: 1, value: 1 }),
  );
});

test("with any one bit of the code changed, it is proved or left alone", () => {
  let [seed, undone] = [1, 0];
  for (const body of AGGREGATED.slice(0, 9)) {
    const original = build(body, body.length % 2 ? 32 : 64);
    for (let round = 0; round < Number(process.env.MUTANTS ?? 25); round++) {
      seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0;
      const code = Uint8Array.from(original.code);
      const [at, bit] = [(seed >>> 8) % (4 * wordsOf(code).indexOf(0xbf810000)), seed >>> 29];
      // A changed branch may never end.
      if (code[at | 3] === 0xbf) continue;
      code[at] ^= 1 << bit;
      const guest = { ...original, code };
      const [wave, threads] = outcomes(guest);
      if (threads === undefined) continue;
      undone++;
      expect(threads, `${body}: bit ${bit} of byte ${at}`).toEqual(wave);
    }
  }
  expect(undone).toBeGreaterThan(20);
});

/** Nothing for a mutant that stays a wave, or is no program. */
function outcomes(guest) {
  try {
    return modeOf(guest) === "lane" ? [run(guest, { keepMasks: true }), run(guest)] : [];
  } catch (error) {
    if (error instanceof WaveliftError && error.kind !== "bug") return [];
    throw error;
  }
}
