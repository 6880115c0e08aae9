import { describe, expect, test } from "vitest";
import { parseModule } from "../../src/ir/parse.js";
import { Capability } from "../../src/spirv-binary/enums.js";
import { nameOf } from "../../src/spirv-binary/grammar.js";
import { attachListing } from "../../src/targets/spirv/debug-info.js";
import { emitSpirv } from "../../src/targets/spirv/emit.js";
import { disassembleSpirv, validateSpirv } from "../support/toolchain.js";

const BUFFER = `$Words = array<u32> [ArrayStride 4]
$Block = struct {$Words [Offset 0]} [Block]
@buffer: ptr<StorageBuffer, $Block> = variable [DescriptorSet 0, Binding 0]`;

const COMPUTE = 'entry GLCompute "main" &main [LocalSize 64 1 1]';
const FRAGMENT = 'entry Fragment "main" &main [OriginUpperLeft]';

const shader = (declarations, body, entry = COMPUTE) =>
  parseModule(`${declarations}\n${entry}\nfunc &main() -> void {\nb0:\n${body}\nreturn\n}`);

/** The valid output's text and capabilities. */
function emitted(module) {
  const { words, capabilities } = emitSpirv(module);
  validateSpirv(words);
  return { text: disassembleSpirv(words), capabilities: [...capabilities].map((value) => nameOf(Capability, value)) };
}

describe("the SPIR-V back end", () => {
  test.each([
    ["plain words", BUFFER, "%p: ptr<StorageBuffer, u32> = accessChain @buffer, 0, 1\nstore %p, 7", []],
    ["register pairs", "", "%a: u64 = pack64 1, 2\n%b: u32 = high32 %a\n%c: u32 = low32 %a", ["Int64"]],
    ["high products", "", "%a: u32 = umulHigh 1, 2\n%b: u32 = smulHigh %a, 2", []],
    ["halves and doubles", "", "%a: f64 = fconvert 1.5:f16", ["Float64", "Float16"]],
    ["a reduction", "", "%a: u32 = subgroupIAdd<[0]> 3, 1", ["GroupNonUniformArithmetic"]],
    ["a clustered reduction", "", "%a: u32 = subgroupIAdd<[3]> 3, 1, 4", ["GroupNonUniformClustered"]],
    ["a ballot", "", "%a: u32x4 = subgroupBallot 3, true", ["GroupNonUniformBallot"]],
    [
      "a byte through an address",
      "",
      "%p: ptr<PhysicalStorageBuffer, u8> = toPointer 16:u64\n%v: u8 = load<[2, 1]> %p",
      ["PhysicalStorageBufferAddresses", "StorageBuffer8BitAccess", "Int8", "Int64"],
    ],
    [
      "a 64-bit atomic",
      "@counter: ptr<Workgroup, u64> = variable",
      "%v: u64 = atomicAdd @counter, 2, 0, 1:u64",
      ["Int64", "Int64Atomics"],
    ],
    [
      "a buffer that each lane chooses",
      `${BUFFER}\n$All = array<$Block>\n@all: ptr<StorageBuffer, $All> = variable [DescriptorSet 0, Binding 1]`,
      "%i: u32 = iadd 1, 2\n%p: ptr<StorageBuffer, u32> = accessChain @all, %i, 0, 0 !NonUniform\nstore %p, 1",
      ["RuntimeDescriptorArray", "StorageBufferArrayDynamicIndexing", "StorageBufferArrayNonUniformIndexing"],
    ],
  ])("declares just what %s needs", (_, declarations, body, expected) => {
    expect(emitted(shader(declarations, body)).capabilities.sort()).toEqual(["Shader", ...expected].sort());
  });

  test("brings in the extension of a capability", () => {
    expect(emitted(shader("", "demote", FRAGMENT)).text).toContain("SPV_EXT_demote_to_helper_invocation");
  });

  test("marks guest arithmetic NoContraction, and nothing else", () => {
    const body = "%a: f32 = bitcast 1 !Precise\n%b: f32 = fmul %a, %a !Precise\n%c: f32 = fma %a, %a, %b !Precise";
    expect(emitted(shader("", body)).text.match(/NoContraction/g)).toHaveLength(2);
  });

  test("gives a guest zero for an undefined value", () => {
    const { text } = emitted(shader("", "%a: u32 = iadd undef:u32, 1\n%b: f32x2 = fneg undef:f32x2"));
    expect(text).not.toContain("OpUndef");
  });

  test("leaves out a variable that nothing uses", () => {
    expect(emitted(shader(BUFFER, "")).text).not.toContain("OpVariable");
  });

  test("ties the code to a listing too long for one instruction", () => {
    const module = shader("", "%a: u32 = iadd 1, 2 at 0x13880");
    const listing = Array.from({ length: 30_000 }, (_, index) => ({ offset: 4 * index, text: `v_nop ; é ${index}` }));
    attachListing(module, "a.s", listing);
    const { text } = emitted(module);
    expect(text).toMatch(/OpLine \S+ 20001 1\n.*OpIAdd/);
    expect(text).toContain("v_nop ; é 29999");
  });

  test("refuses a guest operation that no pass lowered", () => {
    expect(() => emitSpirv(shader("", "%a: u32 = laneId"))).toThrow("laneId reached the SPIR-V back end");
  });
});
