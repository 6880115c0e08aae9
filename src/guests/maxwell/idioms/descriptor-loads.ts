/**
 * Marks the reads of a table that a constant bank points to, such as a descriptor set, as the same for all threads.
 * The host can then follow them before the draw, and bind the buffers that they describe.
 *
 *   LDG.CI [c[0][0x2c]:c[0][0x28] + 16]   →   scalarLoad(c[0][0x2c]:c[0][0x28] + 16)
 */

import type { Func } from "../../../ir/func.js";
import { guestAccessOf, vectorOf } from "../../../ir/guest.js";
import { hasBits } from "../../../ir/identities/rule.js";
import type { Inst } from "../../../ir/inst.js";
import { OpSet } from "../../../ir/op.js";
import { op } from "../../../ir/ops/index.js";
import { rewriteOps } from "../../../ir/rewrite.js";
import { U32 } from "../../../ir/types.js";
import { withoutConstant } from "../../../resources/trace/tracer.js";
import { times } from "../../../support/lists.js";

/** A word that no thread can change, at a fixed offset in a bank or a table. */
export interface FixedWord {
  /** A bank's number, or the name of a table. */
  source: number | string;
  offset: number;
}

export function fixedWordOf(inst: Inst): FixedWord | undefined {
  const { args } = inst;
  if (inst.op === op.scalarLoad) {
    const table = tableOf(args[0]!);
    return table && { source: table.source, offset: table.offset + 4 * op.scalarLoad.of(inst) };
  }
  const isFixed = inst.op === op.bankLoad && args[0]!.op === op.constant && args[1]!.op === op.constant;
  return isFixed ? { source: Number(args[0]!.data), offset: Number(args[1]!.data) } : undefined;
}

function tableOf(address: Inst): FixedWord | undefined {
  const [base, offset] = withoutConstant(address);
  if (base.op !== op.pack64 || base.args.some((word) => word.op !== op.bankLoad) || offset % 4 !== 0) return undefined;
  const [low, high] = base.args.map(fixedWordOf);
  return low && high && { source: `${low.source}+${low.offset}:${high.source}+${high.offset}`, offset };
}

const LOADS_AND_EXTRACTS = new OpSet([op.globalLoad, op.extract]);

/** Says whether it found any. */
export function recognizeDescriptorLoads(fn: Func): boolean {
  if (!fn.withOp(op.globalLoad).some((load) => op.globalLoad.of(load).invariant)) return false;
  const loaded = new Set<Inst>();
  rewriteOps(fn, LOADS_AND_EXTRACTS, (inst, b) => {
    if (inst.op === op.extract && loaded.has(inst.args[0]!)) return inst.args[0]!.args[op.extract.of(inst)[0]!];
    if (inst.op !== op.globalLoad || !op.globalLoad.of(inst).invariant) return undefined;
    const { bytes, predicate, address } = guestAccessOf(inst)!;
    if (bytes < 4 || !hasBits(predicate, 1) || !tableOf(address[0]!)) return undefined;
    const words = vectorOf(
      b,
      times(bytes / 4, (index) => b.emit(op.scalarLoad, U32, [address[0]!], index)),
    );
    loaded.add(words);
    return words;
  });
  return loaded.size > 0;
}
