/** Removes the instructions and phis that no effect or branch depends on. */
import type { Func } from "../../ir/func.js";
import { type Inst, resolve } from "../../ir/inst.js";
import { Effect } from "../../ir/op.js";

const KEPT = Effect.Writes | Effect.Pinned;

/** Also resolves the uses of replaced values. */
export function removeDeadCode(fn: Func): void {
  const live = new Uint8Array(fn.idBound);
  const pending: Inst[] = [];
  for (const block of fn.blocks) {
    for (const inst of block.insts) {
      if ((inst.op.effects & KEPT) === 0) continue;
      live[inst.id] = 1;
      pending.push(inst);
    }
    pending.push(block.terminator!);
  }
  while (pending.length > 0) {
    const { args } = pending.pop()!;
    for (let i = 0; i < args.length; i++) {
      let arg = args[i]!;
      if (arg.forward !== null) {
        arg = resolve(arg);
        args[i] = arg;
      }
      if (live[arg.id] !== 0) continue;
      live[arg.id] = 1;
      pending.push(arg);
    }
  }
  for (const block of fn.blocks) {
    keepLive(block.phis, live);
    keepLive(block.insts, live);
  }
}

function keepLive(insts: Inst[], live: Uint8Array): void {
  let kept = 0;
  for (const inst of insts) {
    if (live[inst.id] !== 0) insts[kept++] = inst;
  }
  if (kept < insts.length) insts.length = kept;
}
