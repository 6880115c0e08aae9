/** Spreads a property from operands to results. */
import type { Func } from "../ir/func.js";
import type { Inst } from "../ir/inst.js";
import { ALL_OPS, type Op } from "../ir/op.js";
import { byteTable } from "../support/tables.js";

/** How an opcode treats a property: it never has it, has it where an operand does, or always has it. */
export const Spread = { Never: 0, FromOperands: 1, Always: 2 } as const;

/** A `Spread` for each opcode, by its index. Phis must take theirs from their operands. */
export function spreadRule(spreadOf: (opcode: Op) => number): Uint8Array {
  return Uint8Array.from(ALL_OPS, spreadOf);
}

/** Flags, by id, the instructions that have a property. */
export function flagForward(fn: Func, rule: Uint8Array): Uint8Array {
  const flags = byteTable(fn.idBound);
  const isBehind = (phi: Inst): boolean => flags[phi.id] === 0 && anyFlagged(phi.args, flags);
  for (let first = 0; first >= 0; first = fn.blocks.findIndex(({ phis }) => phis.some(isBehind))) {
    for (let id = first; id < fn.blocks.length; id++) {
      flagEach(fn.blocks[id]!.phis, rule, flags);
      flagEach(fn.blocks[id]!.insts, rule, flags);
    }
  }
  return flags;
}

function flagEach(insts: readonly Inst[], rule: Uint8Array, flags: Uint8Array): void {
  for (const { id, op, args } of insts) {
    if (flags[id] === 1) continue;
    const spread = rule[op.index];
    if (spread === Spread.Always || (spread === Spread.FromOperands && anyFlagged(args, flags))) flags[id] = 1;
  }
}

function anyFlagged(values: readonly Inst[], flags: Uint8Array): boolean {
  for (let i = 0; i < values.length; i++) if (flags[values[i]!.id] === 1) return true;
  return false;
}
