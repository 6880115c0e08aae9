/**
 * A wave that lies on several subgroups, or on a host that has none, passes values through shared memory: each
 * invocation has a word there. They wait before they write it, for the readers of the last value, and again after.
 */
import type { Builder } from "../../ir/builder.js";
import type { Block, Inst } from "../../ir/inst.js";
import type { Module } from "../../ir/module.js";
import { op } from "../../ir/ops/index.js";
import { arrayType, BOOL, U32 } from "../../ir/types.js";
import { MemorySemantics, Scope, StorageClass } from "../../spirv-binary/enums.js";
import { times } from "../../support/lists.js";
import type { Exchange } from "./exchange.js";

/** The invocations that carry one wave. */
interface Carriers {
  readonly width: number;
  readonly lane: Inst;
  readonly waveId: Inst;
  /** How many there are in the workgroup. */
  readonly all: number;
}

/** `part` is those of them that can exchange by themselves. */
export function throughMemory(entry: Builder, module: Module, part: Exchange, carriers: Carriers): Exchange {
  const { width, lane, waveId, all } = carriers;
  const words = module.addVariable(StorageClass.Workgroup, arrayType(U32, all), "lanes");
  const first = entry.op(op.shl, waveId, entry.u32(Math.log2(width)));
  const wordOf = (b: Builder, owner: Inst): Inst => b.accessChain(words, b.op(op.bitOr, first, owner));
  let offered: [Block, Inst] | undefined;
  const offer = (b: Builder, word: Inst): void => {
    if (offered?.[0] === b.block && offered[1] === word) return;
    b.op(op.lockStep);
    b.store(wordOf(b, lane), word);
    b.op(op.lockStep);
    offered = [b.block, word];
  };
  const shuffle: Exchange["shuffle"] = (b, value, from) => {
    if (value.type === BOOL) return b.op(op.ine, shuffle(b, b.select(value, b.u32(1), b.u32(0)), from), b.u32(0));
    offer(b, b.bitcast(U32, value));
    return b.bitcast(value.type, b.load(wordOf(b, from)));
  };
  const ballot: Exchange["ballot"] = (b, condition) => {
    const [own] = part.ballot(b, condition) as [Inst];
    offer(b, part.width === 32 ? own : b.u32(0));
    if (part.width < 32) {
      const bits = b.op(op.shl, own, b.op(op.bitAnd, lane, b.u32(32 - part.width)));
      const word = wordOf(b, b.op(op.bitAnd, lane, b.u32(32)));
      b.emit(op.atomicOr, U32, [word, b.u32(Scope.Workgroup), b.u32(MemorySemantics.Relaxed), bits]);
      b.op(op.lockStep);
      offered = undefined;
    }
    return times(Math.ceil(width / 32), (half) => b.load(wordOf(b, b.u32(32 * half))));
  };
  return {
    width,
    lane,
    part,
    ballot,
    shuffle,
    broadcast: shuffle,
    shuffleXor: (b, value, bits) => shuffle(b, value, b.op(op.bitXor, lane, b.u32(bits))),
    any(b, condition) {
      const either = ballot(b, condition).reduce((low, high) => b.op(op.bitOr, low, high));
      return b.op(op.ine, either, b.u32(0));
    },
  };
}
