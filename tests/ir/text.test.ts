import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Builder } from "../../src/ir/builder.js";
import { Func } from "../../src/ir/func.js";
import { Module } from "../../src/ir/module.js";
import { op } from "../../src/ir/ops/index.js";
import { parseModule } from "../../src/ir/parse.js";
import { printModule } from "../../src/ir/print.js";
import { F16, F32, F64, U64, VOID } from "../../src/ir/types.js";

const EVERY_FORM = `wave 64
capability Int64
extension "SPV_KHR_ray_query"
$Block = struct {u32 "count" [Offset 0], $0 [Offset 16]} [Block]
$1 = array<f32x4x3, @length>
$2 = opaque 4472 []
$0 = array<ptr<PhysicalStorageBuffer, $Block>> [ArrayStride 8]
@length: u32 = opaque 50 [4] [SpecId 1]
@buffer: ptr<StorageBuffer, $Block> = variable [DescriptorSet 0, Binding 2]
@3: u64x2 = constant [1n, 0x100000000n] "two words"
@copy: ptr<Private, u64x2> = variable from @3
@id: ptr<Input, u32x3> = variable [BuiltIn LocalInvocationId]
entry GLCompute "main" &main [LocalSize 64 1 1] with [@id]

func &main() -> void {
  var ^v0: f32 !PerLane
b0: "start"
  %0: ptr<Function, $1> = local<[7]>
  %1: ptr<Function, $2> = local<[7]> as "query" [RelaxedPrecision]
  %2: u32x3 = load @id at 0x10
  %3: u32 = extract<[0]> %2
  setVar<^v0> -1.5e-7:f32
  jump -> b1
b1: merge b3 continue b2 control [0]
  %4: u32 = phi b0 %3, b2 %6 !PerLane
  %5: f32 = call<&half> 0x7fc00000:f32, zero:u32x2, undef:i16
  switch<{values: [1, 2], targets: [1, 1]}> %4 -> b2, b3
b2:
  %6: u32 = iadd %4, 0xffffffff
  branch true -> b1, b3
b3:
  return
}

func &half(%0: f32, %1: u32x2, %2: i16) -> f32 control 1 {
b0:
  %3: f32 = fmul %0, 0.5:f32 !Precise
  returnValue %3
}
`;

const reprint = (text) => printModule(parseModule(text), { renumber: true });
const sortedLines = (text) =>
  text
    .replace(/([$@])\d+/g, "$1")
    .split("\n")
    .sort();

describe("the text form", () => {
  test("loses nothing, and is stable from the first printing on", () => {
    const printed = reprint(EVERY_FORM);
    expect(sortedLines(printed)).toEqual(sortedLines(EVERY_FORM));
    expect(reprint(printed)).toBe(printed);
  });

  test("keeps the bits of every constant", () => {
    const constants = fc.oneof(
      fc.tuple(fc.constant(F16), fc.nat(0xffff)),
      fc.tuple(fc.constant(F32), fc.nat(0xffffffff)),
      fc.tuple(fc.constantFrom(F64, U64), fc.bigInt(0n, 2n ** 64n - 1n)),
    );
    const keepsBits = fc.property(constants, ([type, bits]) => {
      const module = new Module();
      const b = new Builder(new Func("f", type));
      b.terminate(op.returnValue, [b.fn.constant(type, bits)]);
      module.functions.push(b.fn);
      expect(parseModule(printModule(module)).functions[0].blocks[0].terminator.args[0].data).toBe(bits);
    });
    fc.assert(keepsBits, { seed: 1, numRuns: 1000 });
  });

  test("keeps a name that looks like code as text", () => {
    const name = 'x" [Block]\n} ; func';
    const module = new Module();
    module.functions.push(new Func(name, VOID));
    expect(parseModule(printModule(module)).functions.map((fn) => fn.name)).toEqual([name]);
  });

  test("orders a phi's operands by its predecessors", () => {
    const module = parseModule(`func &f() {
      top:
        branch true -> left, join
      left:
        jump -> join
      join:
        %x: u32 = phi left 1, top 2
        return
    }`);
    expect(module.functions[0].blocks[2].phis[0].args.map((arg) => arg.data)).toEqual([2, 1]);
  });

  test.each([
    ["%x: u32 = frobnicate 1", "line 3: expected an opcode, found `frobnicate`"],
    ["%x: u33 = iadd 1, 2", "line 3: expected a type, found `u33`"],
    ["%x: u32 = iadd 1.5, 2", "line 3: 1.5 is not of that type"],
    ["%x: u32 = load @nothing", "line 3: @nothing is not declared"],
    ["%x: u32 = iadd %y, 2", "%y is used and never defined"],
    ["%x: u32 = phi b0 1", "the phi %x does not list each predecessor"],
    ["jump -> nowhere", "line 3: expected the name of a block, found `nowhere`"],
  ])("refuses %s", (line, message) => {
    expect(() => parseModule(`func &f() {\nb0:\n${line}\nreturn\n}`)).toThrow(message);
  });
});
