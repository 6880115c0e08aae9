import { describe, expect, test } from "vitest";
import { f16ToBits, f32ToBits } from "../../src/ir/bits.js";
import { Random } from "../../tools/corpus/random.js";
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

describe.each(Object.keys(MODELS))("arithmetic on %s", (kind) => {
  const rows = Array.from({ length: 256 }, () => Array.from({ length: 8 }, WORDS[kind]));
  const check = (code, model, options) => {
    const wanted = rows.map(model);
    const found = runRows(code, rows, options).map((words, index) => words.slice(0, wanted[index].length));
    const wrong = rows.findIndex((_, index) => String(found[index]) !== String(wanted[index]));
    expect(found[wrong], `on the row ${rows[wrong]}`).toEqual(wanted[wrong]);
  };

  test.each(MODELS[kind])("%s", (code, model) => check(code, model));

  if (kind === "halves") {
    test("a host without halves computes them as singles", () => {
      for (const [code, model] of MODELS.halves)
        check(code, model, { host: { profile: { features: { shaderFloat16: false } } } });
    });
  }
});
