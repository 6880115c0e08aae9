/** The ways out of a block. */

import type { Block, Inst } from "../../../ir/inst.js";
import { op } from "../../../ir/ops/index.js";
import type { Exit } from "../flow/graph.js";
import type { Instruction } from "../isa/instruction.js";
import { Operand } from "../isa/operands.js";
import type { Lifter } from "./lifter.js";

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
    case "indirect":
      switchOnAddress(cx, exit.instruction, exit.addresses, targets);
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

/** The first address is the default, so only the others are tested. */
function switchOnAddress(cx: Lifter, inst: Instruction, addresses: readonly number[], targets: Block[]): void {
  const { b } = cx;
  const selector = cx.read(inst.src0);
  if (inst.opcode.results.length > 0) cx.write64(inst.dst, cx.codeAddress(inst.end));
  // Cases are offsets in the code, since the host may load it anywhere.
  const offset = b.sub(selector, b.low32(cx.codeAddress(0)));
  const distinct = [...new Set(targets)];
  b.terminate(op.switch, [offset], distinct, {
    values: addresses.slice(1).map((address) => (address - (cx.state.codeAddress ?? 0)) >>> 0),
    targets: targets.slice(1).map((target) => distinct.indexOf(target)),
  });
}
