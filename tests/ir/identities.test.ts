import fc from "fast-check";
import { expect, test } from "vitest";
import { doubleFma, f16FromBits, f16ToBits, narrowFma } from "../../src/ir/bits.js";
import { Builder } from "../../src/ir/builder.js";
import { Func } from "../../src/ir/func.js";
import { op } from "../../src/ir/ops/index.js";
import { BOOL, U32 } from "../../src/ir/types.js";

const word = fc.oneof(
  fc.constantFrom(0, 1, 2, 8, 16, 31, 32, 0xff, 0xffff, 0x80000000, 0xffffffff),
  fc.nat(0xffffffff),
);
const leaf = fc.oneof(fc.tuple(fc.constant("input"), fc.nat(1)), fc.tuple(fc.constant("constant"), word));
const fieldPart = fc.tuple(fc.constant("constant"), fc.constantFrom(0, 8, 16));

const zeroOrOne = fc.tuple(fc.constant("constant"), fc.nat(1));

/** Expressions as nested lists, over few inputs, so that operands often repeat. */
const { int: expression } = fc.letrec((tie) => ({
  int: fc.oneof(
    { maxDepth: 4 },
    leaf,
    fc.tuple(fc.constantFrom("iadd", "isub", "imul", "bitAnd", "bitOr", "bitXor"), tie("int"), tie("int")),
    fc.tuple(fc.constantFrom("shl", "lshr", "ashr"), tie("int"), fc.tuple(fc.constant("constant"), fc.nat(31))),
    fc.tuple(fc.constant("bitNot"), tie("int")),
    fc.tuple(fc.constantFrom("ubfe", "sbfe"), tie("int"), fieldPart, fieldPart),
    fc.tuple(fc.constant("bfi"), tie("int"), tie("int"), fieldPart, fieldPart),
    fc.tuple(fc.constant("select"), tie("bool"), tie("int"), tie("int")),
    tie("flag"),
    fc.tuple(fc.constantFrom("bitAnd", "bitOr"), tie("flag"), tie("flag")),
  ),
  flag: fc.tuple(fc.constant("select"), tie("bool"), zeroOrOne, zeroOrOne),
  bool: fc.oneof(
    { maxDepth: 4 },
    fc.tuple(fc.constant("flag"), fc.nat(1)),
    fc.tuple(fc.constantFrom("and", "or", "xor", "xnor"), tie("bool"), tie("bool")),
    fc.tuple(fc.constant("not"), tie("bool")),
    fc.tuple(fc.constant("select"), tie("bool"), tie("bool"), tie("bool")),
    fc.tuple(fc.constantFrom("ieq", "ine", "ult", "ule", "ugt", "uge"), tie("int"), tie("int")),
  ),
}));

function build(tree, folding) {
  const b = new Builder(new Func("f"));
  b.folding = folding;
  const inputs = [U32, U32, BOOL, BOOL].map((type) => b.fn.addParameter(type));
  const made = new Map();
  const visit = ([name, ...operands]) => {
    if (name === "constant") return b.u32(operands[0]);
    if (name === "input" || name === "flag") return inputs[operands[0] + (name === "flag" ? 2 : 0)];
    const args = operands.map(visit);
    const key = [name, ...args.map((arg) => arg.id)].join();
    if (!made.has(key)) made.set(key, name === "select" ? b.select(...args) : b.op(op[name], ...args));
    return made.get(key);
  };
  return visit(tree);
}

function evaluate(inst, inputs) {
  if (inst.block === null) return inst.op === op.parameter ? inputs[inst.data] : inst.data;
  const args = inst.args.map((arg) => evaluate(arg, inputs));
  return inst.op.scalar ? inst.op.scalar(inst.args[0].type, inst.type)(...args) : inst.op.evaluate(args, inst);
}

test("folding never changes a value", () => {
  const agrees = fc.property(expression, fc.tuple(word, word, fc.nat(1), fc.nat(1)), (tree, inputs) => {
    expect(evaluate(build(tree, true), inputs)).toBe(evaluate(build(tree, false), inputs));
  });
  fc.assert(agrees, { seed: 1, numRuns: 10_000 });
});

test("every half survives a trip through a double, and ties round to even", () => {
  const finite = Array.from({ length: 0x7c00 }, (_, bits) => bits);
  expect(finite.filter((bits) => f16ToBits(-f16FromBits(bits)) !== (bits | 0x8000))).toEqual([]);
  const tie = (bits) => f16ToBits((f16FromBits(bits) + f16FromBits(bits + 1)) / 2);
  expect(finite.slice(0, -1).filter((bits) => tie(bits) !== bits + (bits & 1))).toEqual([]);
});

test("fma rounds once", () => {
  expect(doubleFma(1 + 2 ** -52, 1 - 2 ** -52, -1)).toBe(-(2 ** -104));
  expect(doubleFma(2 ** -600, 2 ** -475, 2 ** -1074)).toBe(2 ** -1073);
  // The product is a tie between two floats, and an addend too small for a double's sum must break it.
  expect(Math.fround(narrowFma(1 + 2 ** -12, 1 + 2 ** -12, 2 ** -80))).toBe(1 + 2 ** -11 + 2 ** -23);
});
