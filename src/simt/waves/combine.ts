/** Reductions and scans: within each invocation's slots, by the host's own operations, and across its subgroups. */
import type { Builder } from "../../ir/builder.js";
import type { Inst } from "../../ir/inst.js";
import type { Op } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import { F32, U32 } from "../../ir/types.js";
import { GroupOperation } from "../../spirv-binary/enums.js";
import { OPERATIONS, operationOf } from "../idioms/operations.js";
import type { Slots } from "./across.js";
import type { Exchange } from "./exchange.js";
import { hasBit } from "./place.js";

export function combineLanes(
  b: Builder,
  exchange: Exchange,
  inst: Inst,
  values: Slots,
  conditions: Slots,
  waveSize: number,
): Slots {
  const { kind, filler } = op.waveReduce.of(inst);
  const operation = operationOf(inst);
  if (filler !== undefined) return [asBalancedTree(b, exchange, operation, values[0]!, b.u32(filler), waveSize)];
  const { onSubgroup, identity } = OPERATIONS.get(operation)!;
  const none = b.u32(identity);
  const both = (x: Inst, y: Inst): Inst => (x === none ? y : y === none ? x : b.op(operation, x, y));
  const own = values.map((value, slot) => b.select(conditions[slot]!, value, none));
  const part = exchange.part ?? exchange;
  const firstSpan = part.combine ? part.width : 1;

  if (kind === GroupOperation.Reduce) {
    let total = own.reduce(both);
    total = part.combine?.(b, onSubgroup, kind, total, none) ?? total;
    for (let span = firstSpan; span < exchange.width; span *= 2)
      total = both(total, exchange.shuffleXor(b, total, span));
    return [total];
  }
  let upToLast: Inst | undefined;
  return own.map((value) => {
    let below = part.combine?.(b, onSubgroup, GroupOperation.ExclusiveScan, value, none) ?? none;
    for (let span = firstSpan; span < exchange.width; span *= 2) {
      const lastOfLower = b.op(op.bitOr, b.op(op.bitAnd, exchange.lane, b.u32(-2 * span)), b.u32(span - 1));
      const isUpper = hasBit(b, exchange.lane, b.u32(Math.log2(span)));
      below = b.select(isUpper, both(below, exchange.shuffle(b, both(below, value), lastOfLower)), below);
    }
    if (upToLast) below = both(below, exchange.broadcast(b, upToLast, b.u32(exchange.width - 1)));
    upToLast = both(below, value);
    return kind === GroupOperation.ExclusiveScan ? below : upToLast;
  });
}

/** The guest's own order of floats, where lanes may be absent. Any lane of a block has the block's result. */
function asBalancedTree(
  b: Builder,
  exchange: Exchange,
  operation: Op,
  value: Inst,
  filler: Inst,
  waveSize: number,
): Inst {
  const both = (x: Inst, y: Inst): Inst => b.bitcast(U32, b.op(operation, b.bitcast(F32, x), b.bitcast(F32, y)));
  const [low, high = low] = exchange.ballot(b, b.bool(true)) as [Inst, Inst?];
  let total = value;
  for (let span = 1; span < exchange.width; span *= 2) {
    const first = b.op(op.bitAnd, b.op(op.bitXor, exchange.lane, b.u32(span)), b.u32(-span));
    const word = b.select(hasBit(b, first, b.u32(5)), high, low);
    const there = b.op(op.bitAnd, b.op(op.lshr, word, b.op(op.bitAnd, first, b.u32(31))), b.u32(2 ** span - 1));
    const isEmpty = b.op(op.ieq, there, b.u32(0));
    const source = b.select(isEmpty, exchange.lane, b.op(op.iadd, first, b.op(op.findLsb, there)));
    total = both(total, b.select(isEmpty, filler, exchange.shuffle(b, total, source)));
  }
  return exchange.width < waveSize ? both(total, filler) : total;
}
