import { expect, test } from "vitest";
import { lowerCalls, splitCalls } from "../../src/index.js";
import { callChain, frameTotals } from "../../tools/ray-tracing/sizes.js";
import { validateSpirv } from "../support/toolchain.js";
import { callsOf } from "./support.js";

const CALL = "executeCallableEXT(0, 0);";
const slotsOf = ({ slots }) =>
  slots.map(({ offset, bit, type, stored }) => `${type}@${offset}.${bit}${stored ? "" : " held"}`);

test("constants, launch ids, read-only memory and sums of them are not kept", () => {
  const [call] = callsOf(
    `uint a = lane * 4 + gl_LaunchSizeEXT.x, b = scale + offsets[1].y, c = 7; ${CALL} results[a] = b + c;`,
    "layout(push_constant) uniform P { uint scale; }; layout(binding = 1) uniform U { uvec4 offsets[2]; };",
  );
  expect(call.frameBytes).toBe(0);
});

test("what is read from memory that may change is kept", () => {
  expect(callsOf(`uint a = results[lane]; ${CALL} results[0] = a;`).map(slotsOf)).toEqual([["u32@0.0"]]);
});

test("only the components that are used later are kept", () => {
  const [call] = callsOf(
    `vec4 v = vec4(results[0], results[1], results[2], results[3]) * 2; ${CALL} results[0] = uint((v + 1).z);`,
  );
  expect(slotsOf(call)).toEqual(["f32@0.0"]);
});

test("booleans share a word", () => {
  const [call] = callsOf(
    `bvec3 b = lessThan(uvec3(results[0], results[1], results[2]), uvec3(5)); ${CALL} results[0] = uint(all(b));`,
  );
  expect(slotsOf(call)).toEqual(["bool@0.0", "bool@0.1", "bool@0.2"]);
});

test("values of different calls share a slot, and one that the frame holds is not stored again", () => {
  const calls = callsOf(`uint long_ = results[0], a = results[1]; ${CALL}
    results[1] = a; float b = float(results[2]); ${CALL} results[2] = long_ + uint(b);`);
  expect(calls.map(slotsOf)).toEqual([
    ["u32@0.0", "u32@4.0"],
    ["u32@0.0 held", "f32@4.0"],
  ]);
});

test("a large array that is indexed at run time lives in the frame, but only if it is live across a call", () => {
  const fill = "uint a[20]; for (uint i = 0; i < 20; i++) a[i] = results[i];";
  expect(callsOf(`${fill} ${CALL} results[0] = a[data];`)[0]).toMatchObject({
    frameBytes: 80,
    slots: [{ type: "variable" }],
  });
  expect(callsOf(`${CALL} ${fill} results[0] = a[data];`)[0].frameBytes).toBe(0);
});

test("frames of random pipelines are at least 30% smaller than with every live value spilled", () => {
  const { frameBytes, spillAllBytes } = frameTotals(4);
  expect(frameBytes).toBeLessThanOrEqual(0.7 * spillAllBytes);
});

test.each([false, true])("a chain of calls grows the code linearly (conditional: %s)", (conditional) => {
  const [short, long] = [100, 200].map((calls) => lowerCalls(callChain(calls, conditional)).spirv);
  validateSpirv(long);
  expect(long.length / short.length).toBeLessThan(2.05);
});

test("the pieces of a chain of calls grow linearly too", () => {
  const wordsOf = (calls) =>
    splitCalls(callChain(calls, false)).pieces.reduce((sum, { spirv }) => sum + spirv.length, 0);
  expect(wordsOf(40) / wordsOf(20)).toBeLessThan(2.05);
});
