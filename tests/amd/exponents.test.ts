import { expect, test } from "vitest";
import { compile } from "../../src/api/compile.js";
import { interpreter, lavapipe } from "../../tools/conformance/run/devices.js";
import { runAssembly, WAVE_STATE } from "../support/rdna2.js";
import { assemble } from "../support/toolchain.js";

const VALUES = [3, -0.7, 1e-20, 12345.678, 1.5 * 2 ** 126, -(2 ** 127), 0, Number.POSITIVE_INFINITY].map(Math.fround);
const PAIRS = VALUES.flatMap((x) => VALUES.map((y) => [x, y]));

/** v2 and v3 are x and y; v4 and v5 their mantissas, v6 and v7 their exponents, and v8 is 1 / v5. */
const program = (ending) => `
  v_lshlrev_b32 v1, 3, v0
  buffer_load_dwordx2 v[2:3], v1, s[0:3], 0 offen
  v_frexp_mant_f32 v4, v2
  v_frexp_mant_f32 v5, v3
  v_frexp_exp_i32_f32 v6, v2
  v_frexp_exp_i32_f32 v7, v3
  v_rcp_f32 v8, v5
  ${ending}
  v_ldexp_f32 v2, v9, v10
  buffer_store_dword v2, v1, s[0:3], 0 offen
  s_endpgm`;

const exponentOf = (x) => (x === 0 || !Number.isFinite(x) ? 0 : Math.floor(Math.log2(Math.abs(x))) + 1);
const mantissaOf = (x) => x / 2 ** exponentOf(x);
const QUOTIENT = "v_mul_f32 v9, v4, v8\n";

const CASES = [
  ["x / y", `${QUOTIENT} v_sub_nc_u32 v10, v6, v7`, (x, y) => x / y, true],
  ["-x / y", "v_mul_f32 v9, -v4, v8\n v_sub_nc_u32 v10, v6, v7", (x, y) => -x / y, true],
  ["1 / y", "v_mov_b32 v9, v8\n v_sub_nc_u32 v10, 0, v7", (_, y) => 1 / y, true],
  ["96 / y", "v_mul_f32 v9, 0.75, v8\n v_sub_nc_u32 v10, 7, v7", (_, y) => 96 / y, true],
  ["x times a constant", "v_mul_f32 v9, 1.25, v4\n v_add_nc_u32 v10, -3, v6", (x) => x * (1.25 / 8), true],
  [
    "exponents the wrong way round",
    `${QUOTIENT} v_sub_nc_u32 v10, v7, v6`,
    (x, y) => (mantissaOf(x) / mantissaOf(y)) * 2 ** (exponentOf(y) - exponentOf(x)),
    false,
  ],
  ["one exponent left out", `${QUOTIENT} v_mov_b32 v10, v6`, (x, y) => x / mantissaOf(y), false],
];

test.each(CASES)("frexp and ldexp as %s", (_, ending, meaning, isDivision) => {
  let lowered = "";
  const afterPass = (name, _ms, print) => {
    if (name === "cleanup") lowered = print();
  };
  compile(assemble(program(ending)), { state: WAVE_STATE, afterPass });
  expect(lowered.includes("sclamp")).toBe(!isDivision);

  for (const device of [interpreter(64), lavapipe()]) {
    const { words } = runAssembly(program(ending), [...new Uint32Array(Float32Array.from(PAIRS.flat()).buffer)], {
      device,
    });
    const found = new Float32Array(Uint32Array.from(words).buffer);
    for (const [lane, [x, y]] of PAIRS.entries()) {
      const wanted = Math.fround(meaning(x, y));
      if (!Number.isFinite(wanted)) expect(found[2 * lane], `${x}, ${y}`).toBe(wanted);
      // Hosts may flush a denormal.
      else
        expect(Math.abs(found[2 * lane] - wanted), `${x}, ${y}`).toBeLessThanOrEqual(
          Math.abs(wanted) * 2 ** -22 + 2 ** -126,
        );
    }
  }
});
