import { describe, expect, test } from "vitest";
import { RDNA2 } from "../../src/guests/amd/index.js";
import { compile, decompile } from "../../src/index.js";
import {
  acoCompute,
  assembleSpirv,
  bytesOf,
  compileGlsl,
  disassembleSpirv,
  validateSpirv,
} from "../support/toolchain.js";

const COLLATZ = compileGlsl(`#version 450
  layout(local_size_x = 64) in;
  layout(binding = 0) buffer Numbers { uint numbers[]; };
  void main() {
    uint steps = 0;
    for (uint n = numbers[gl_LocalInvocationIndex]; n > 1; steps++) n = (n & 1) == 0 ? n >> 1 : 3 * n + 1;
    numbers[gl_LocalInvocationIndex] = steps;
  }`);

const inMain = (body) =>
  decompile(
    bytesOf(
      assembleSpirv(String.raw`OpCapability Shader
      OpMemoryModel Logical GLSL450
      OpEntryPoint GLCompute %main "a\"
*/" %p
      OpName %p "while"
      OpName %a "a"
      OpName %b "b"
      %void = OpTypeVoid
      %signature = OpTypeFunction %void
      %bool = OpTypeBool
      %uint = OpTypeInt 32 0
      %pointer = OpTypePointer Private %uint
      %p = OpVariable %pointer Private
      %one = OpConstant %uint 1
      %two = OpConstant %uint 2
      %main = OpFunction %void None %signature
      %top = OpLabel
      ${body}
      OpReturn
      OpFunctionEnd`),
    ),
  );

describe("decompile", () => {
  test("shows RDNA2 code as a plain loop, with its buffer named and its offsets on request", () => {
    const { code, state } = acoCompute(COLLATZ);
    const text = decompile(code, { state });
    expect(text).toMatch(/^buffer \w+ buffer0; \/\/ set 0, binding 0, at \[s2\]$/m);
    expect(text).toMatch(
      /while \(1 < (t\d)\) \{\n +\1 = .*\1 >> 1.*;\n +(t\d) = \2 \+ 1;\n +\}\n +buffer0.data\[\w+\] = \2;/,
    );
    const store = RDNA2.disassemble(code, { offset: 0, state }).find((line) => line.text.startsWith("buffer_store"));
    const line = decompile(code, { state, offsets: true }).split("\n").at(-3);
    expect(line).toMatch(new RegExp(`^ +buffer0.data.* // .*${store.offset.toString(16).padStart(4, "0")}`));
  });

  test("folds expressions, with the parentheses and casts that they need", () => {
    const text = inMain(`%a = OpLoad %uint %p
      %sum = OpIAdd %uint %a %one
      %shifted = OpShiftRightArithmetic %uint %a %two
      %b = OpIMul %uint %sum %shifted
      OpStore %p %b`);
    expect(text).toContain("uint b = (a + 1) * (int(a) >> 2);");
  });

  test("moves no load past a store", () => {
    const text = inMain(`%old = OpLoad %uint %p
      OpStore %p %one
      %a = OpLoad %uint %p
      %b = OpIAdd %uint %old %a`);
    expect(text).toContain("uint t0 = while_0;\n  while_0 = 1;");
  });

  test("swaps two phis through a temporary", () => {
    const text = inMain(`OpBranch %loop
      %loop = OpLabel
      %a = OpPhi %uint %one %top %b %loop
      %b = OpPhi %uint %two %top %a %loop
      OpStore %p %a
      %again = OpULessThan %bool %a %b
      OpBranchConditional %again %loop %done
      %done = OpLabel`);
    expect(text).toMatch(/uint next0 = b;\s+b = a;\s+a = next0;/);
  });

  test("keeps a name that looks like code on its line", () => {
    expect(inMain("%a = OpLoad %uint %p\n%b = OpLoad %uint %p")).toContain(String.raw`entry point "a\"\n*/"`);
  });
});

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
