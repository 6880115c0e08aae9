/** A word as a constant plus multiples of other words, modulo 2^32. */
import type { Inst } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import { U32 } from "../../ir/types.js";
import { BUDGETS } from "../../support/budgets.js";
import { bitsOf, type Range } from "./ranges.js";

export interface Linear {
  /** Signed and not 0, with the oldest word first. */
  terms: [word: Inst, times: number][];
  constant: number;
}

export function linearOf(value: Inst, rangeOf: (value: Inst) => Range): Linear {
  const terms = new Map<Inst, number>();
  let constant = 0;
  const pending: [Inst, number][] = [[value, 1]];
  const areApart = (x: Inst, y: Inst): boolean => (bitsOf(rangeOf(x)) & bitsOf(rangeOf(y))) === 0;
  for (const [word, times] of pending) {
    const [x, y] = word.args as [Inst, Inst];
    const opcode = word.type === U32 && pending.length < BUDGETS.linearParts ? word.op : undefined;
    if (word.op === op.constant) constant = (constant + Math.imul(times, word.data as number)) | 0;
    else if (opcode === op.iadd || (opcode === op.bitOr && areApart(x, y))) pending.push([x, times], [y, times]);
    else if (opcode === op.isub) pending.push([x, times], [y, -times]);
    else if (opcode === op.imul && y.op === op.constant) pending.push([x, Math.imul(times, y.data as number)]);
    else if (opcode === op.shl && y.op === op.constant) pending.push([x, times << Number(y.data)]);
    else terms.set(word, ((terms.get(word) ?? 0) + times) | 0);
  }
  return { terms: [...terms].filter(([, times]) => times !== 0).sort(([x], [y]) => x.id - y.id), constant };
}
