/** Control flow for the code that the lowering writes itself. */
import type { Builder } from "../ir/builder.js";
import type { Block, Inst } from "../ir/inst.js";
import { op } from "../ir/ops/index.js";
import { plainBuilder } from "./shader.js";

interface Case {
  values: readonly number[];
  body: () => void;
}

/** Runs the case that lists the selector's value, if any does, and goes on after it. */
export function switchOn(b: Builder, selector: Inst, cases: readonly Case[]): void {
  if (cases.length === 0) return;
  const after = b.fn.addBlock();
  const starts = cases.map(() => b.fn.addBlock());
  const values = cases.flatMap((each) => each.values);
  const targets = cases.flatMap((each, index) => each.values.map(() => 1 + index));
  b.block.merge = after;
  b.terminate(op.switch, [selector], [after, ...starts], { values, targets });
  cases.forEach(({ body }, index) => {
    b.block = starts[index]!;
    body();
    b.jump(after);
  });
  b.block = after;
}

/** Where the condition holds, builds `last` and returns from the function. */
export function returnIf(b: Builder, condition: Inst, last?: () => void): void {
  if (condition.op === op.constant && !condition.data) return;
  const end = b.fn.addBlock();
  const rest = branchOff(b, condition, end);
  b.block = end;
  last?.();
  b.terminate(op.return);
  b.block = rest;
}

/** Repeats `body` until the function that it is given is called with a condition that holds. */
export function loop(b: Builder, body: (breakIf: (condition: Inst) => void) => void): void {
  const [header, after] = [b.fn.addBlock(), b.fn.addBlock()];
  header.merge = after;
  b.jump(header);
  b.block = b.fn.addBlock();
  plainBuilder(b.fn, header).jump(b.block);
  body((condition) => {
    b.block = branchOff(b, condition, after);
  });
  b.jump(header);
  b.block = after;
}

export function isNot(b: Builder, condition: Inst): Inst {
  return condition.op === op.constant ? b.bool(!condition.data) : b.not(condition);
}

export function isEqual(b: Builder, value: Inst, constant: number): Inst {
  return b.op(op.ieq, value, b.u32(constant));
}

function branchOff(b: Builder, condition: Inst, target: Block): Block {
  const rest = b.fn.addBlock();
  b.branch(condition, target, rest);
  return rest;
}
