import { expect, test } from "vitest";
import { compile } from "../../src/index.js";
import { runJob } from "../../src/runtime/job/run.js";
import { interpreter, lavapipe } from "../../tools/conformance/run/devices.js";
import { assemble, bytesOf, disassembleSpirv, wordsOf } from "../support/toolchain.js";

const state = {
  isa: "rdna2",
  stage: "compute",
  workgroupSize: [1, 1, 1],
  rsrc2: 8,
  userData: [4096, 0, 16, 0x31016fac],
};

const codeOf = (body) =>
  assemble(`buffer_load_dwordx3 v[1:3], off, s[0:3], 0\ns_waitcnt vmcnt(0)\n${body}
    buffer_store_dword v3, off, s[0:3], 0\ns_endpgm`);

function resultOn(device, code, words) {
  const data = { address: 4096, bytes: bytesOf(Uint32Array.of(...words, 0)) };
  const { contents } = runJob({ shaders: [{ code, state }], groups: [1, 1, 1], memory: [data] }, device);
  return wordsOf(contents.get(data))[0];
}

test.each([
  ["v_dot4_i32_i8", "OpSDot", (10 + 4 * 1 + 3 * -128 + -2 * 127 + -1 * -1) >>> 0],
  ["v_dot4_u32_u8", "OpUDot", 10 + 4 * 1 + 3 * 128 + 254 * 127 + 255 * 255],
])("%s is %s where the host has it", (opcode, wanted, result) => {
  const code = codeOf(`${opcode} v3, v1, v2, v3`);
  const textFor = (shaderIntegerDotProduct) =>
    disassembleSpirv(compile(code, { state, host: { profile: { features: { shaderIntegerDotProduct } } } }).spirv);
  expect([textFor(true).includes(wanted), textFor(false).includes(wanted)]).toEqual([true, false]);
  for (const device of [lavapipe(), interpreter(32)]) {
    expect(resultOn(device, code, [0xfffe0304, 0xff7f8001, 10])).toBe(result);
  }
});

test("packed halves stay a vector", () => {
  const code = codeOf("v_pk_mul_f16 v1, v1, v2\nv_pk_add_f16 v3, v1, v3");
  const text = disassembleSpirv(compile(code, { state }).spirv);
  expect(text.match(/OpF(Mul|Add) \S+/g)).toEqual(["OpFMul %v2half", "OpFAdd %v2half"]);
  // (2, 3) × (4, 0.5) + (1, 1) is (9, 2.5).
  expect(resultOn(lavapipe(), code, [0x42004000, 0x38004400, 0x3c003c00])).toBe(0x41004880);
});
