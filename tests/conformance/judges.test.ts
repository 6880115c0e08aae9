/** A conformance figure is worth only as much as its checks' power to fail. */
import { describe, expect, test } from "vitest";
import { unsupported } from "../../src/support/errors.js";
import { report, scores } from "../../tools/conformance/harness/report.js";
import { check, excluded, Mismatch } from "../../tools/conformance/harness/suite.js";
import { requireSamePicture, requireSameWords, requireValid } from "../../tools/conformance/run/compare.js";
import { lavapipe } from "../../tools/conformance/run/devices.js";
import { runOnce } from "../../tools/conformance/run/launch.js";
import { drawOriginal, originalDispatch } from "../../tools/conformance/run/original.js";
import { clMismatch, parseClArgument } from "../../tools/corpus/piglit/cl-arguments.js";
import { replay } from "../../tools/corpus/piglit/script.js";
import { graphicsProgram, readShaderTest } from "../../tools/corpus/piglit/shader-test.js";
import { RESULT_BINDING, randomProgram } from "../../tools/corpus/random-glsl/program.js";
import { filledPicture } from "../../tools/corpus/scenes/scene.js";
import { bytesOf, compileGlsl } from "../support/toolchain.js";

describe("piglit's OpenCL arguments", () => {
  const floats = (...values: number[]) => bytesOf(Float32Array.from(values));

  test("are packed as OpenCL lays them out", () => {
    expect([...parseClArgument("0 buffer char3[2] repeat 1 -2 0x10").bytes]).toEqual([1, 254, 16, 0, 1, 254, 16, 0]);
    expect(parseClArgument("1 float4 0x1.8p1 -inf 1e2 -0").bytes).toEqual(floats(3, -Infinity, 100, -0));
  });

  test("tell apart 64-bit integers that are one double", () => {
    const expected = parseClArgument("0 buffer ulong[1] 18446744073709551615");
    expect(clMismatch(expected, expected.bytes, "piglit")).toBeUndefined();
    expect(clMismatch(expected, expected.bytes.with(0, 254), "piglit")).toMatch(/is 18446744073709551614/);
  });

  test.each(["piglit", "stated"])("count ulps under the rule %s", (rule) => {
    const expected = parseClArgument("0 buffer float[1] 1.0 tolerance 2 ulp");
    expect(clMismatch(expected, floats(1 + 2 * 2 ** -23), rule)).toBeUndefined();
    expect(clMismatch(expected, floats(1 + 3 * 2 ** -23), rule)).toBeDefined();
    expect(clMismatch(expected, floats(Number.NaN), rule)).toBeDefined();
  });

  test.each(["nan", "inf"])("take a number in place of %s only as piglit does", (value) => {
    const expected = parseClArgument(`0 buffer float[1] ${value} tolerance 2 ulp`);
    expect(clMismatch(expected, floats(4), "piglit")).toBeUndefined();
    expect(clMismatch(expected, floats(4), "stated")).toBeDefined();
  });

  test.each(["half[1] 1.0", "double[1] 1.0", "float[1] 1.0 tolerance 0.01"])("see that zero is no %s", (text) => {
    expect(clMismatch(parseClArgument(`0 buffer ${text}`), new Uint8Array(8), "piglit")).toBeDefined();
  });
});

test("a shader test passes as the original, and fails when nothing is drawn", () => {
  const script = readShaderTest("tests/spec/glsl-1.30/execution/fs-loop-cont-else-bug.shader_test");
  const program = graphicsProgram(script);
  expect(replay(script, program, drawOriginal)).toBeUndefined();
  expect(replay(script, program, (scene) => scene.target)).toMatch(/^pixel/);
});

test("a random program's result shows a changed branch", () => {
  const program = randomProgram(1);
  const run = (source: string) => runOnce(originalDispatch(lavapipe(), compileGlsl(source), program))[RESULT_BINDING];
  const wanted = run(program.source);
  requireSameWords(run(program.source), wanted);
  expect(() => requireSameWords(run(program.source.replaceAll("== 0u", "!= 0u")), wanted)).toThrow(Mismatch);
});

test("pictures may differ by 2 of 255, and not by 3", () => {
  const gray = (level: number) => filledPicture(4, 4, [0, level / 255, 0, 1]);
  requireSamePicture(gray(102), gray(100));
  expect(() => requireSamePicture(gray(103), gray(100))).toThrow(Mismatch);
});

test("a truncated module is invalid", () => {
  const spirv = compileGlsl("#version 450\nvoid main() {}");
  requireValid(spirv);
  expect(() => requireValid(spirv.subarray(0, -1))).toThrow(Mismatch);
});

test("a refusal counts as a failure and is listed, and an exclusion does not count", () => {
  const results = [
    check("a", "row", () => {}),
    check("b", "row", () => {
      throw unsupported("no such thing", { instruction: "v_nop", offset: 16 });
    }),
    excluded("c", "no reference"),
  ];
  expect(scores(results)).toEqual([{ variant: "row", passed: 1, total: 2 }]);
  expect(report(results)).toContain("Failed (1): exit 3: no such thing\n  b (row) v_nop at 0x10");
});
