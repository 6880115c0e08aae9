/** The shaders that ggml, gamescope, vkBasalt and AMD's runtime ship, and the checks that judge them. */
import { expect, test } from "vitest";
import { NAK } from "../../tools/conformance/compilers.js";
import { GGML_LAUNCHES } from "../../tools/conformance/corpora/ggml.js";
import { requireDrawn } from "../../tools/conformance/run/compare.js";
import { interpreter, lavapipe } from "../../tools/conformance/run/devices.js";
import { runOnce } from "../../tools/conformance/run/launch.js";
import { originalDispatch } from "../../tools/conformance/run/original.js";
import { recompiledJob } from "../../tools/conformance/run/recompiled.js";
import { wordsOf } from "../../tools/corpus/bytes.js";
import { MARKS_BINDING, withLoopMarks } from "../../tools/corpus/loop-marks.js";
import { filledPicture } from "../../tools/corpus/scenes/scene.js";
import { expectCasePasses } from "../support/conformance.js";
import { compileGlsl } from "../support/toolchain.js";

test.each([
  ["ggml", "matmul_q5_k_q8_1"],
  ["ggml-launches", "cumsum_f32"],
  ["ggml-launches", "dequant_q4_0"],
  ["ggml-launches", "mul_mat_vec_p021_f16_f32_subgroup_add"],
  ["gamescope", "composite"],
  ["vkbasalt", "fxaa"],
  ["rocr", "gfx1013"],
])("%s: %s", (row, name) => expectCasePasses(row, name));

test("a tensor fails for one element that is a thousandth off, lost, or written past the end", async () => {
  const { job, judge } = GGML_LAUNCHES.open("sum_rows_f32")(NAK).at(-1);
  const contents = runOnce(recompiledJob(interpreter(32), job));
  const judgeWith = (change) =>
    judge(() => (data) => {
      const [before, after] = [data.bytes, contents(data)].map((bytes) => new Float32Array(wordsOf(bytes).buffer));
      if (after.some((value, at) => value !== before[at])) change(after, before);
      return new Uint8Array(after.buffer);
    });
  await judgeWith((sums) => sums.set([sums[0] * (1 + 2 ** -20)]));
  await expect(judgeWith((sums) => sums.set([sums[0] + Math.hypot(...sums.subarray(0, 4)) / 1000]))).rejects.toThrow(
    "wrong result",
  );
  await expect(judgeWith((sums, before) => sums.set([before[3]], 3))).rejects.toThrow("wrong result");
  await expect(judgeWith((sums) => sums.set([sums[9] * (1 + 2 ** -20)], 9))).rejects.toThrow("wrong result");
});

test("the marks tell the loops that turn from those that do not", () => {
  const source = `#version 450
    layout(binding = 0) buffer Data { uint none, two, sum; };
    void main() {
      for (uint i = 0; i < none; i++) sum++;
      for (uint i = 0; i < two; i++) sum++;
      for (uint i = 0; i < two; i++) if (sum > 0) break;
    }`;
  const { spirv, loops } = withLoopMarks(compileGlsl(source, "comp", { target: "vulkan1.2" }));
  const buffers = { 0: Uint32Array.of(0, 2, 0), [MARKS_BINDING]: new Uint32Array(loops) };
  const found = runOnce(originalDispatch(lavapipe(), spirv, { groups: [1, 1, 1], buffers }));
  expect([...wordsOf(found[MARKS_BINDING])]).toEqual([0, 1, 0]);
});

test("a reference of one colour judges nothing", () => {
  expect(() => requireDrawn(filledPicture(4, 4, [1, 0, 0, 1]), filledPicture(4, 4, [0, 0, 0, 0]))).toThrow("plain");
});
