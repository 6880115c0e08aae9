import { expect, test } from "vitest";
import { verifyModule } from "../../src/analysis/verify.js";
import { parseModule } from "../../src/ir/parse.js";

const DIAMOND = `@word: ptr<Private, u32> = variable
func &f(%x: u32, %c: bool) -> u32 {
top:
  %a: u32 = iadd %x, 1
  branch %c -> left, join
left:
  %b: u32 = imul %a, %a
  jump -> join
join:
  %p: u32 = phi top %a, left %b
  store @word, %p
  returnValue %p
}`;

test("valid IR passes", () => {
  expect(() => verifyModule(parseModule(DIAMOND))).not.toThrow();
});

test.each([
  ["returnValue %p", "returnValue %b", "operand 0 does not dominate its use"],
  ["top %a, left %b", "top %b, left %b", "operand 0 does not dominate its use"],
  ["imul %a, %a", "imul %a, %b", "operand 1 comes after its use"],
  ["iadd %x, 1", "iadd %x, 1:u64", "operand 1 is u64, not u32"],
  ["iadd %x, 1", "fadd %x, 1", "operand 0 is u32, not float"],
  ["iadd %x, 1", "iadd %x", "it takes 2 operands"],
  ["iadd %x, 1", "ult %x, 1", "the result is u32, not bool"],
  ["iadd %x, 1", "bitcast 1:u64", "it changes the number of bits"],
  ["top %a,", "top %c,", "operand 0 is bool, not u32"],
  ["store @word, %p", "store @word, %c", "operand 1 is bool, not u32"],
  ["returnValue %p", "return", "it returns no value"],
  ["jump -> join", "branch %c -> join", "it has 1 successors"],
  ["returnValue %p", "jump -> top", "the entry has a predecessor"],
  ["returnValue %p", "", "it has no terminator"],
])("`%s` as `%s`: %s", (right, wrong, fault) => {
  expect(() => verifyModule(parseModule(DIAMOND.replace(right, wrong)))).toThrow(fault);
});

test.each([
  ["operand 1 is in no block", (_, [, left]) => left.insts.pop()],
  ["it has been replaced", (_, [top, left]) => Object.assign(left.insts[0], { forward: top.insts[0] })],
  ["it names another block as its own", (_, [top, left]) => top.insts.push(left.insts.pop())],
  ["does not know of the edge", (_, [, , join]) => join.predecessors.pop()],
  ["one operand for each predecessor", (_, [, , join]) => join.phis[0].args.pop()],
  ["operand 0 is not in the module", (module) => module.globals.pop()],
  ["holds bits that its type cannot", (_, [top]) => Object.assign(top.insts[0].args[1], { data: -1 })],
])("after a careless edit: %s", (fault, edit) => {
  const module = parseModule(DIAMOND);
  edit(module, module.functions[0].blocks);
  expect(() => verifyModule(module, "the edit")).toThrow(new RegExp(`after the edit in f, b\\d.*${fault}`));
});

/** A function whose block at each index goes to the listed ones. */
function graph(successors) {
  const end = (to) => ["return", `jump -> b${to}`, `branch %c -> b${to[0]}, b${to[1]}`][to.length];
  return parseModule(`func &f(%c: bool) {\n${successors.map((to, id) => `b${id}:\n  ${end(to)}\n`).join("")}}`);
}

test.each([
  ["a loop", [[1], [2], [1, 3], []]],
  ["a loop with two ways in", [[1, 3], [2], [3], [1, 4], []]],
])("%s is in reverse postorder", (_, successors) => {
  expect(() => verifyModule(graph(successors), "the edit", true)).not.toThrow();
});

test.each([
  ["b1: no earlier block leads to it", [[2], [], [1]]],
  ["b2: no earlier block leads to it", [[1], [], []]],
  ["b1: the edge back from b2 closes no cycle", [[1, 2], [], [1]]],
])("out of order, where a pass must keep it: %s", (fault, successors) => {
  expect(() => verifyModule(graph(successors), "the edit")).not.toThrow();
  expect(() => verifyModule(graph(successors), "the edit", true)).toThrow(fault);
});
