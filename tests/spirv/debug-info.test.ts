import { expect, test } from "vitest";
import { compile } from "../../src/index.js";
import { acoCompute, compileGlsl, disassembleSpirv, validateSpirv } from "../support/toolchain.js";

const COLLATZ = compileGlsl(`#version 450
  layout(local_size_x = 64) in;
  layout(binding = 0) buffer Numbers { uint numbers[]; };
  void main() {
    uint steps = 0;
    for (uint n = numbers[gl_LocalInvocationIndex]; n > 1; steps++) n = (n & 1) == 0 ? n >> 1 : 3 * n + 1;
    numbers[gl_LocalInvocationIndex] = steps;
  }`);

test("debug information ties each instruction to its line of the guest listing", () => {
  const { code, state } = acoCompute(COLLATZ);
  const { spirv } = compile(code, { state, debugInfo: true });
  validateSpirv(spirv);
  const text = disassembleSpirv(spirv);
  const listing = /OpSource Unknown 0 \S+ "([^"]*)"/.exec(text)[1].split("\n");
  const lineOf = (opcode) =>
    listing[[...text.slice(0, text.lastIndexOf(opcode)).matchAll(/OpLine \S+ (\d+)/g)].at(-1)[1] - 1];
  expect(lineOf("OpStore")).toMatch(/^buffer_store_dword/);
  expect(lineOf("OpLoad")).toMatch(/^buffer_load_dword/);
});
