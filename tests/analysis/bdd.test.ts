import { expect, test } from "vitest";
import { ALWAYS, Bdds, NEVER } from "../../src/analysis/bdd.js";
import { Random } from "../../tools/corpus/random.js";

const VARIABLES = 6;
const STATES = Array.from({ length: 1 << VARIABLES }, (_, state) => state);

/** A function as a BDD, and as JavaScript computes it. */
function randomFunction(bdds, random, depth) {
  if (depth === 0) {
    const level = random.word() % VARIABLES;
    return [bdds.variable(level), (state) => Boolean((state >> level) & 1)];
  }
  const [[f, inF], [g, inG], [h, inH]] = [0, 1, 2].map(() => randomFunction(bdds, random, depth - 1));
  return [bdds.choose(f, g, bdds.not(h)), (state) => (inF(state) ? inG(state) : !inH(state))];
}

const tableOf = (bdds, f) =>
  STATES.map((state) => bdds.substitution(0, (level) => ((state >> level) & 1 ? ALWAYS : NEVER))(f) === ALWAYS);

test("BDDs hold where their formulas do, forget variables, and only grow when widened", () => {
  const [bdds, random] = [new Bdds(), new Random(1)];
  for (let round = 0; round < 100; round++) {
    const [f, holds] = randomFunction(bdds, random, 3);
    expect(tableOf(bdds, f)).toEqual(STATES.map(holds));
    const eitherWay = STATES.map((state) => holds(state & 31) || holds(state | 32));
    expect(tableOf(bdds, bdds.substitution(5, () => null)(f))).toEqual(eitherWay);
    const wider = bdds.widened(f, 8);
    expect(bdds.or(wider, f)).toBe(wider);
  }
});
