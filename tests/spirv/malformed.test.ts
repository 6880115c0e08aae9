import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { compile, WaveliftError } from "../../src/index.js";
import { SpvOp } from "../../src/spirv-binary/enums.js";
import { instructionsOf, opcodeOf } from "../../tools/corpus/spirv-words.js";
import { thrownBy } from "../support/failures.js";
import { assembleSpirv, bytesOf, compileGlsl } from "../support/toolchain.js";

const MODULE = `OpCapability Shader
  OpMemoryModel Logical GLSL450
  OpEntryPoint GLCompute %main "main"
  OpExecutionMode %main LocalSize 1 1 1
  %void = OpTypeVoid
  %signature = OpTypeFunction %void
  %bool = OpTypeBool
  %uint = OpTypeInt 32 0
  %true = OpConstantTrue %bool
  %one = OpConstant %uint 1
  %main = OpFunction %void None %signature
  %top = OpLabel
  OpBranchConditional %true %side %join
  %side = OpLabel
  %two = OpIAdd %uint %one %one
  OpBranch %join
  %join = OpLabel
  %x = OpPhi %uint %one %top %two %side
  %y = OpIMul %uint %x %x
  OpReturn
  OpFunctionEnd`;

const failureOf = (bytes, options) => thrownBy(() => compile(bytes, options));

const find = (words, opcode) => instructionsOf(words).find((each) => opcodeOf(each) === opcode);

function expectFault(words, instruction, cause) {
  const { exitCode, message, details } = failureOf(bytesOf(words));
  expect(message).toContain(cause);
  expect(message).toContain(`at word ${instruction.byteOffset / 4} `);
  expect([exitCode, details.offset]).toEqual([1, instruction.byteOffset]);
}

describe("a malformed module", () => {
  test("is well formed before the damage", () => {
    expect(compile(bytesOf(assembleSpirv(MODULE))).stats.guards).toBe(0);
  });

  test.each([
    ["%x %x", "%x %nothing", "IMul", "which is never defined"],
    ["%two %side", "%two %join", "Phi", "which is no predecessor"],
    [" %two %side", "", "Phi", "has no value for one of its block's predecessors"],
    ["%x %x", "%x %two", "IMul", "may not have run"],
    ["%x %x", "%x %side", "IMul", "takes the block"],
    ["OpBranch %join", "OpBranch %one", "Branch", "for a block of this function"],
    ["OpBranch %join", "OpBranch %top", "Branch", "branches to the function's first block"],
    ["%true %side", "%one %side", "BranchConditional", "which is no bool"],
    ["OpReturn", "", "FunctionEnd", "follows a block that has no terminator"],
    ["OpFunctionEnd", "", "Return", "ends the module in the middle of a function"],
    ["OpIMul %uint", "OpIMul %one", "IMul", "for a type"],
  ])("with %s turned into %s is refused at its Op%s", (before, after, name, cause) => {
    const words = assembleSpirv(MODULE.replace(before, after)).slice();
    expectFault(words, find(words, SpvOp[name]), cause);
  });

  test.each([
    [0, "has a word count of 0"],
    [4, "has too few operands"],
    [6, "has too many operands"],
    [900, "runs past the end of the module"],
  ])("with a length of %d words is refused", (length, cause) => {
    const words = assembleSpirv(MODULE).slice();
    const add = find(words, SpvOp.IAdd);
    add[0] = (length << 16) | SpvOp.IAdd;
    expectFault(words, add, cause);
  });

  test("with an id defined twice is refused", () => {
    const words = assembleSpirv(MODULE).slice();
    find(words, SpvOp.IMul)[2] = find(words, SpvOp.IAdd)[2];
    expectFault(words, find(words, SpvOp.IMul), "a second time");
  });

  test("is refused wherever it is cut short", () => {
    const bytes = bytesOf(assembleSpirv(MODULE));
    // A module may end after its capabilities and memory model: it is then a library with nothing in it.
    for (let length = 41; length < bytes.length; length++) expect(failureOf(bytes.slice(0, length)).exitCode).toBe(1);
  });

  test("in text gets the advice to assemble it", () => {
    const { exitCode, details } = failureOf(new TextEncoder().encode(MODULE));
    expect([exitCode, details.advice]).toEqual([1, "Assemble it with spirv-as first."]);
  });

  test("that recurses cannot be inlined", () => {
    const words = assembleSpirv(MODULE.replace("OpReturn", "%again = OpFunctionCall %void %main\nOpReturn"));
    expect(failureOf(bytesOf(words), { inline: true })).toMatchObject({
      exitCode: 1,
      message: expect.stringContaining("recursive"),
    });
  });

  test("is never taken for a bug of ours", () => {
    const original = compileGlsl(`#version 450
      layout(constant_id = 0) const int n = 3;
      layout(binding = 0) buffer B { mat2 m; int k; int cells[n + 1]; };
      int pick(int x) { switch (x) { case 1: return 2; case 2: x++; default: return x; } }
      void main() { for (int i = 0; i < n && k > i; i++) cells[i] = pick(int(abs(m * vec2(1, 2)).x)); }`);
    const damage = fc.tuple(fc.integer({ min: 1, max: original.length - 1 }), fc.nat(original[3]), fc.boolean());
    const failsCleanly = fc.property(damage, ([at, value, inline]) => {
      try {
        compile(bytesOf(original.with(at, (original[at] & 0xffff0000) | value)), { inline });
      } catch (error) {
        if (!(error instanceof WaveliftError) || error.kind === "bug") throw error;
      }
    });
    fc.assert(failsCleanly, { seed: 1, numRuns: 600 });
  });
});
