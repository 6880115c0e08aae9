/** The ways out of a block. */

import type { Block, Inst } from "../../../ir/inst.js";
import { op } from "../../../ir/ops/index.js";
import { ADDRESS_SPACE } from "../../state.js";
import type { Exit, IndirectExit } from "../flow/graph.js";
import { VSKIP } from "../flow/vector-skips.js";
import type { Instruction } from "../isa/instruction.js";
import { Operand } from "../isa/operands.js";
import { liftFork, liftJoin } from "./branch-stack.js";
import type { Lifter } from "./lifter.js";
import { MODE } from "./scalar-registers.js";

/** Ends the current block. `targets` are the blocks of the node's successors. */
export function liftExit(cx: Lifter, exit: Exit, targets: Block[]): void {
  const { b } = cx;
  if ("instruction" in exit) {
    cx.instruction = exit.instruction;
    b.offset = exit.instruction.offset;
  }
  switch (exit.kind) {
    case "end":
      b.terminate(op.return);
      break;
    case "jump":
      b.jump(targets[0]!);
      break;
    case "test":
      b.branch(isSet(cx, exit.register), targets[1]!, targets[0]!);
      break;
    case "subvector":
      b.branch(subvectorLoopJumps(cx, exit.instruction), targets[0]!, targets[1]!);
      break;
    case "skip":
      b.branch(b.testBit(cx.scalars.read(MODE), VSKIP), targets[1]!, targets[0]!);
      break;
    case "fork":
      liftFork(cx, exit, targets);
      break;
    case "join":
      liftJoin(cx, exit, targets);
      break;
    case "indirect":
      switchOnAddress(cx, exit, targets);
      break;
  }
}

function isSet(cx: Lifter, register: "scc" | "vcc" | "exec"): Inst {
  if (register === "scc") return cx.scalars.readScc();
  return cx.b.ne(cx.readMask(register === "vcc" ? Operand.vccLo : Operand.execLo), 0);
}

/** A subvector loop runs its body for the low half of the wave and then for the high, parking the other in an SGPR. */
function subvectorLoopJumps(cx: Lifter, inst: Instruction): Inst {
  if (cx.waveSize !== 64) throw cx.invalid("only a wave of 64 lanes has subvector loops");
  const { b } = cx;
  const [low, high, parked] = [cx.read(Operand.execLo), cx.read(Operand.execHi), cx.read(inst.dst)];
  const setExec = (newLow: Inst, newHigh: Inst): void => cx.write64(Operand.execLo, b.pack64(newLow, newHigh));
  if (inst.name === "s_subvector_loop_begin") {
    const skips = b.eq(b.bitOr(low, high), 0);
    cx.write(inst.dst, b.select(skips, parked, b.pick(b.eq(low, 0), 0, high)));
    setExec(low, b.pick(b.eq(low, 0), high, 0));
    return skips;
  }
  const ranHigh = b.ne(high, 0);
  const again = b.and(b.not(ranHigh), b.ne(parked, 0));
  cx.write(inst.dst, b.select(again, low, parked));
  setExec(b.select(ranHigh, parked, b.pick(again, 0, low)), b.select(again, parked, high));
  return again;
}

/** Where the addresses are all that there can be, the first is the default, and their low words tell them apart. */
function switchOnAddress(cx: Lifter, { instruction, addresses, isRelative }: IndirectExit, targets: Block[]): void {
  const { b } = cx;
  const isChecked = targets.length > addresses.length;
  // Cases in the file are offsets, since the host may load it anywhere.
  const base = isRelative ? cx.codeAddress(0) : b.u64(0);
  const start = isRelative ? (cx.state.codeAddress ?? 0) : 0;
  const offsets = addresses.map((address) => (address - start + ADDRESS_SPACE) % ADDRESS_SPACE);
  const [selector, values] = isChecked
    ? wholeAddress(cx, b.sub(cx.read64(instruction.src0), base), offsets)
    : [b.sub(cx.read(instruction.src0), b.low32(base)), offsets.slice(1).map((offset) => offset >>> 0)];
  if (instruction.opcode.results.length > 0) cx.write64(instruction.dst, cx.codeAddress(instruction.end));
  const defaultFirst = isChecked ? [targets.at(-1)!, ...targets.slice(0, -1)] : targets;
  const distinct = [...new Set(defaultFirst)];
  b.terminate(op.switch, [selector], distinct, {
    values,
    targets: defaultFirst.slice(1).map((target) => distinct.indexOf(target)),
  });
}

/** A word that tells 48-bit cases from each other and from all else, and its value for each. They are multiples of 4. */
function wholeAddress({ b }: Lifter, address: Inst, cases: readonly number[]): [Inst, number[]] {
  const [low, high] = [b.low32(address), b.field(b.high32(address), 0, 16)];
  const highOf = (value: number): number => Math.floor(value / 2 ** 32);
  const usual = highOf(cases[0]!);
  let selector = b.select(b.and(b.eq(high, usual), b.eq(b.bitAnd(low, 3), 0)), low, b.u32(2));
  const values = cases.map((value, index) => {
    if (highOf(value) === usual) return value >>> 0;
    selector = b.select(b.and(b.eq(high, highOf(value)), b.eq(low, value >>> 0)), b.u32(2 * index + 1), selector);
    return 2 * index + 1;
  });
  return [selector, values];
}
