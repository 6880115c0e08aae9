/** SPIR-V whose calls are inlined computes what it did. */
import { expect, test } from "vitest";
import { compile } from "../../src/index.js";
import { SpvOp } from "../../src/spirv-binary/enums.js";
import { requireSameWords, requireValid } from "../../tools/conformance/run/compare.js";
import { lavapipe } from "../../tools/conformance/run/devices.js";
import { runOnce } from "../../tools/conformance/run/launch.js";
import { originalDispatch } from "../../tools/conformance/run/original.js";
import { RESULT_BINDING, randomProgram } from "../../tools/corpus/random-glsl/program.js";
import { eraseMerges, opcodeCounts } from "../../tools/corpus/spirv-words.js";
import { bytesOf, compileGlsl, wordsOf } from "../support/toolchain.js";

test.each([1, 2, 3, 4])("random program %d computes the same with its calls inlined", (seed) => {
  const program = randomProgram(seed, { calls: true, size: 20 });
  const original = compileGlsl(program.source);
  const { spirv } = compile(bytesOf(seed % 2 === 0 ? original : eraseMerges(original)), { inline: true });
  requireValid(spirv);
  expect([original, spirv].map((module) => opcodeCounts(module).has(SpvOp.FunctionCall))).toEqual([true, false]);
  const [found, wanted] = [spirv, original].map((module) => runOnce(originalDispatch(lavapipe(), module, program)));
  requireSameWords(found[RESULT_BINDING], wanted[RESULT_BINDING]);
});

test("invocations that return from an inlined loop in different turns meet again after it", () => {
  const original = compileGlsl(`#version 450
    #extension GL_KHR_shader_subgroup_arithmetic : require
    layout(local_size_x = 8) in;
    layout(binding = 0) buffer B { uint words[]; };
    uint halvings(uint x) { for (uint n = 0; ; n++) { if (x < 2) return n + subgroupAdd(100u); x /= 2; } }
    void main() { uint n = halvings(words[gl_LocalInvocationIndex]); words[gl_LocalInvocationIndex] = n + subgroupAdd(1000u); }`);
  const inputs = { groups: [1, 1, 1], buffers: { 0: Uint32Array.of(1, 2, 3, 4, 9, 10, 11, 99) } };
  const { spirv } = compile(bytesOf(original), { inline: true });
  const found = wordsOf(runOnce(originalDispatch(lavapipe(), spirv, inputs))[0]);
  expect([...found]).toEqual([8100, 8201, 8201, 8102, 8303, 8303, 8303, 8106]);
});
