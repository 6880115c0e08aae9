/** Removes the instructions and phis that no effect or branch depends on. */
import type { Func } from "../../ir/func.js";
import { type Inst, resolve } from "../../ir/inst.js";
import { Effect } from "../../ir/op.js";
import { truncate } from "../../support/lists.js";
import { byteTable } from "../../support/tables.js";

const KEPT = Effect.Writes | Effect.Pinned;

const LIVE = 1;
/** The walk has passed it, and nothing had needed it. */
const PASSED = 2;

/**
 * Also resolves the uses of replaced values. It walks backwards, so that with the blocks in reverse postorder only what
 * goes round a loop is needed after it has been passed.
 */
export function removeDeadCode(fn: Func): void {
  const states = byteTable(fn.idBound);
  const late: Inst[] = [];
  const doubtful: Inst[][] = [];
  for (let id = fn.blocks.length - 1; id >= 0; id--) {
    const { phis, insts, terminator } = fn.blocks[id]!;
    needOperands(terminator!, states, late);
    if (!allNeeded(insts, states, late)) doubtful.push(insts);
    if (phis.length > 0 && !allNeeded(phis, states, late)) doubtful.push(phis);
  }
  while (late.length > 0) needOperands(late.pop()!, states, late);
  for (const insts of doubtful) keepLive(insts, states);
}

function allNeeded(insts: readonly Inst[], states: Uint8Array, late: Inst[]): boolean {
  let all = true;
  for (let index = insts.length - 1; index >= 0; index--) {
    const inst = insts[index]!;
    if (states[inst.id] === LIVE || (inst.op.effects & KEPT) !== 0) {
      states[inst.id] = LIVE;
      needOperands(inst, states, late);
    } else {
      states[inst.id] = PASSED;
      all = false;
    }
  }
  return all;
}

function needOperands({ args }: Inst, states: Uint8Array, late: Inst[]): void {
  for (let i = 0; i < args.length; i++) {
    let arg = args[i]!;
    if (arg.forward !== null) {
      arg = resolve(arg);
      args[i] = arg;
    }
    if (states[arg.id] === PASSED) late.push(arg);
    states[arg.id] = LIVE;
  }
}

function keepLive(insts: Inst[], states: Uint8Array): void {
  let kept = 0;
  for (const inst of insts) {
    if (states[inst.id] === LIVE) insts[kept++] = inst;
  }
  truncate(insts, kept);
}
