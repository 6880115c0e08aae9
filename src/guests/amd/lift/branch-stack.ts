/**
 * GCN's fork and join. A fork that divides the wave runs the smaller part first, and pushes the other's mask and
 * address onto a stack in the first SGPRs. Here the address is an offset in the code.
 */
import type { Block, Inst } from "../../../ir/inst.js";
import { op } from "../../../ir/ops/index.js";
import { STACK_DEPTH, type StackExit } from "../flow/graph.js";
import { Operand } from "../isa/operands.js";
import type { Lifter } from "./lifter.js";
import { MODE } from "./scalar-registers.js";

/** The stack's pointer is the top of MODE. */
const [POINTER, POINTER_BITS] = [29, 3];

const depthOf = (cx: Lifter): Inst => cx.b.field(cx.scalars.read(MODE), POINTER, POINTER_BITS);

function setDepth(cx: Lifter, depth: Inst): void {
  cx.scalars.write(MODE, cx.b.insert(cx.scalars.read(MODE), depth, POINTER, POINTER_BITS));
}

export function liftFork(cx: Lifter, { instruction, offsets }: StackExit, [next, target]: Block[]): void {
  const { b } = cx;
  const [exec, depth] = [cx.readMask(Operand.execLo), depthOf(cx)];
  const passing = b.bitAnd(exec, cx.readMask(instruction.src0));
  const failing = b.bitXor(exec, passing);
  const lanes = (mask: Inst): Inst => b.add(b.op(op.bitCount, b.low32(mask)), b.op(op.bitCount, b.high32(mask)));
  const divides = b.and(b.ne(passing, 0), b.ne(failing, 0));
  const failsFirst = b.on(op.ult, lanes(failing), lanes(passing));
  const [first, later] = [b.select(failsFirst, failing, passing), b.select(failsFirst, passing, failing)];
  for (let level = 0; level < STACK_DEPTH; level++) {
    const isTop = b.and(divides, b.eq(depth, level));
    cx.write64(4 * level, b.select(isTop, later, cx.readPair(4 * level)));
    cx.write(4 * level + 2, b.select(isTop, b.pick(failsFirst, offsets[1]!, offsets[0]!), cx.read(4 * level + 2)));
  }
  setDepth(cx, b.add(depth, b.pick(divides, 1, 0)));
  cx.writeMask(Operand.execLo, b.select(divides, first, exec));
  b.branch(b.select(divides, b.not(failsFirst), b.eq(failing, 0)), target!, next!);
}

/** Its source holds the depth from before the fork. Once the stack is back there, the code goes on. */
export function liftJoin(cx: Lifter, { instruction, offsets }: StackExit, targets: Block[]): void {
  const { b } = cx;
  const depth = depthOf(cx);
  const pops = b.ne(depth, cx.read(instruction.src0));
  let [mask, offset] = [cx.readMask(Operand.execLo), b.u32(offsets[0]!)];
  for (let level = 0; level < STACK_DEPTH; level++) {
    const isTop = b.and(pops, b.eq(depth, level + 1));
    [mask, offset] = [b.select(isTop, cx.readPair(4 * level), mask), b.select(isTop, cx.read(4 * level + 2), offset)];
  }
  setDepth(cx, b.sub(depth, b.pick(pops, 1, 0)));
  cx.writeMask(Operand.execLo, mask);
  const distinct = [...new Set(targets)];
  const cases = targets.slice(1).map((target) => distinct.indexOf(target));
  b.terminate(op.switch, [offset], distinct, { values: offsets.slice(1), targets: cases });
}
