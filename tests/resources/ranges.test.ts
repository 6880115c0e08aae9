/** Each rule on ranges, against the opcode's own meaning. */
import { expect, test } from "vitest";
import { f32FromBits, f32ToBits } from "../../src/ir/bits.js";
import { op } from "../../src/ir/ops/index.js";
import { BOOL, F32, U32 } from "../../src/ir/types.js";
import { between, bitsOf, constantRange, joined, ruleOf, unsigned } from "../../src/resources/trace/ranges.js";
import { Random } from "../../tools/corpus/random.js";

const SIGNATURES = [
  [[U32, U32], U32, "iadd isub imul umulHigh udiv umod shl lshr ashr bitAnd bitOr bitXor umin umax smin smax"],
  [[U32], U32, "ineg bitCount"],
  [[U32, U32, U32], U32, "ubfe sbfe uclamp sclamp"],
  [[U32, U32], BOOL, "ieq ine ult ule ugt uge slt sle sgt sge"],
  [[U32], F32, "utof stof"],
  [[F32], U32, "ftou ftos"],
  [[F32], F32, "floor"],
  [[F32, F32], F32, "fadd fsub fmul nmin nmax"],
  [[F32, F32, F32], F32, "fma nclamp"],
  [[F32, F32], BOOL, "folt foge"],
];
const EDGES = [0, 0, 0, 1, 3, 8, 24, 31, 32, 255, 2 ** 24, 2 ** 31 - 1, 2 ** 31, -1, -16, -300];
const FLOATS = [0, -0, 0.5, 0.1, -0.75, 3, 255.5, -1e-40, 1e-40, 2 ** 31, 2 ** 32, -1e30, Infinity, Number.NaN];

/** A value, and a range that holds it. */
function sample(random, type) {
  if (type === F32) {
    const [value, other] = [0, 1].map(() => ({ type, data: f32ToBits(random.pick(FLOATS)) }));
    return [value.data, joined(constantRange(value), constantRange(other))];
  }
  const factor = random.pick([1, 1, 4, 16]);
  const least = Math.floor(random.pick(EDGES) / factor) * factor;
  const steps = random.pick([0, 0, 1, 5, 63, 2 ** 20, 2 ** 32]);
  const value = least + factor * random.pick([0, steps, Math.floor(random.fraction() * steps)]);
  return [value >>> 0, between(least, least + factor * steps, factor)];
}

test.each(SIGNATURES.flatMap(([from, to, names]) => names.split(" ").map((name) => [name, from, to])))(
  "%s",
  (name, from, type) => {
    const random = new Random(1);
    const rule = ruleOf({ op: op[name], type, args: from.map((type) => ({ type })) });
    const meaning = op[name].scalar(from[0], type);
    for (let run = 0; run < 3000; run++) {
      const samples = from.map((type) => sample(random, type));
      const result = Number(meaning(...samples.map(([value]) => value)));
      const range = rule(...samples.map(([, range]) => range));
      const [least, most] = type === U32 ? unsigned(range) : range;
      const value = type === F32 ? f32FromBits(result) : result;
      const holds = Number.isNaN(value) ? least === -Infinity && most === Infinity : least <= value && value <= most;
      if (!holds || (type === U32 && result & ~bitsOf(range))) expect.fail(JSON.stringify({ samples, value, range }));
    }
  },
);
