import { expect, test } from "vitest";
import { compile } from "../../src/api/compile.js";
import { assemble } from "../support/toolchain.js";

const COVERAGE = 1 << 14;
const FRONT_FACE = 1 << 12;

function assumed(field, source, waveSize = 64) {
  const code = assemble(`${source}\n exp mrt0 v0, v0, v0, v0 done vm\n s_endpgm`, { waveSize });
  return compile(code, { state: { isa: "rdna2" } }).assumptions.find((assumption) => assumption.field === field).value;
}

test("a float that outlives a compare into the register before it shows a wave of 32", () => {
  const compare = "v_cmp_ge_f32 s0, s0, s4\n v_cndmask_b32 v0, 0, 1.0, s0";
  expect(assumed("waveSize", `${compare}\n v_add_f32 v0, s1, v0`, 32)).toBe(32);
  expect(assumed("waveSize", `${compare}\n s_mov_b32 s1, 1.0\n v_add_f32 v0, s1, v0`, 32)).toBe(64);
});

test("an input that is compared with 1 is the coverage, and with 0 the front face", () => {
  const inputs = (constant) =>
    assumed("psInputAddr", `v_cmp_eq_u32 vcc, ${constant}, v2\n v_cndmask_b32 v0, 0, 1.0, vcc`);
  expect(inputs(1) & (COVERAGE | FRONT_FACE)).toBe(COVERAGE);
  expect(inputs(0) & (COVERAGE | FRONT_FACE)).toBe(FRONT_FACE);
});
