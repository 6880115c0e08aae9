import { describe, expect, test } from "vitest";
import { f16ToBits, f32ToBits } from "../../src/ir/bits.js";
import { Random } from "../../tools/corpus/random.js";
import { needing } from "../support/failures.js";
import { runRows } from "../support/maxwell.js";
import { MODELS } from "./models.js";

const EDGES = [0, 1, 2, 31, 32, 33, 63, 64, 0x7fff, 0x8000, 0xffff, 0x7fffffff, 0x80000000, 0xfffffffe, 0xffffffff];
const random = new Random(4);
const below = (end) => random.between(0, end - 1);
const anyWord = () => random.word();
const half = () => f16ToBits((below(2) ? -1 : 1) * ((1 + below(15)) / 4));

const WORDS = {
  words: () => (below(2) ? EDGES[below(EDGES.length)] : anyWord()),
  floats: () => (below(8) ? ((anyWord() & 0x807fffff) | ((124 + below(6)) << 23)) >>> 0 : f32ToBits(1.5)),
  halves: () => (half() | (half() << 16)) >>> 0,
};

// As nxgpucatch recorded them on a Switch.
test.each([
  ["IADD3.CC RZ, R0, R1, R2; P2R.CC R8, RZ, 0xff", [1, -1, 0], 9],
  ["IADD3.CC RZ, R0, R1, R2; P2R.CC R8, RZ, 0xff", [-1, 2, 0], 8],
  ["IADD3.CC RZ, R0, R1, R2; P2R.CC R8, RZ, 0xff", [-2, 1, 1], 5],
  ["I2F.F32.U64 R8, 0x3", [], f32ToBits(3 * 2 ** 32)],
  ["I2F.F32.S8 R8, |R0|", [-0x80], f32ToBits(-0x80)],
  ["I2F.F32.S16 R8, -R0", [0x8000], f32ToBits(-0x8000)],
  ["I2F.F32.U16 R8, -|R0|", [0x9000], f32ToBits(-0x9000)],
  ["I2F.F32.S64 R8, |R0|", [0, 0x80000000], f32ToBits(-(2 ** 63))],
  ["VMNMX.U.U.MX.S.MIN R8, R0, R1, R2", [0x12345688, 0x8a24c993, 0x9123064a], 0x8a24c993],
])("%s of %j", (code, row, wanted) => expect(runRows(code, [row])[0][0]).toBe(wanted));

describe.each(Object.keys(MODELS))("arithmetic on %s", (kind) => {
  const rows = Array.from({ length: 256 }, () => Array.from({ length: 8 }, WORDS[kind]));
  const check = (code, model, options) => {
    const wanted = rows.map(model);
    const found = runRows(code, rows, options).map((words, index) => words.slice(0, wanted[index].length));
    const wrong = rows.findIndex((_, index) => String(found[index]) !== String(wanted[index]));
    expect(found[wrong], `on the row ${rows[wrong]}`).toEqual(wanted[wrong]);
  };

  test.each(MODELS[kind])("%s", (code, model) =>
    needing(/F64|RCP64H/.test(code) && "shaderFloat64", () => check(code, model)),
  );

  if (kind === "halves") {
    test("a host without halves computes them as singles", () => {
      for (const [code, model] of MODELS.halves)
        check(code, model, { host: { profile: { features: { shaderFloat16: false } } } });
    });
  }
});
