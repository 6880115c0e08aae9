/**
 * Turns accesses through pointers that the host can find into buffer accesses, whose descriptor is just the pointer.
 *
 *   scalarLoad(userData 4:5 + 16)           →   scalarBufferLoad(descriptor(s4, s5), 16)
 *   globalLoad(c[0][0x110]:c[0][0x114] + i) →   bufferLoad(descriptor(c[0][0x110], c[0][0x114]), i)
 *
 * Constants in the shader's own file are found in the same way. A binding starts at its pointer, so an access that may
 * lie before that, or 4 GiB and more past it, stays with raw pointers.
 */

import { ASSUMED, assume } from "../../host/assumptions.js";
import type { Builder } from "../../ir/builder.js";
import { accessOps, descriptorOf } from "../../ir/guest.js";
import { hasBits } from "../../ir/identities/rule.js";
import type { Inst } from "../../ir/inst.js";
import { type Op, OpSet } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import { rewriteOps } from "../../ir/rewrite.js";
import { U32 } from "../../ir/types.js";
import type { ResourceContext } from "../context.js";
import { type SplitAddress, splitAddress, sumOf } from "../trace/addresses.js";
import { leadsForward } from "../trace/offsets.js";
import type { Pointer } from "../trace/origin-table.js";
import { rangeOf } from "../trace/ranges.js";
import { withoutConstant } from "../trace/tracer.js";

/** A larger file is read from guest memory instead of being built into the output. */
const MAX_EMBEDDED_BYTES = 0x1_0000;

/** A page. No smaller offset leads from mapped memory over a gap. */
const LEAST_GAP = 4096;

const AS_BUFFER = new Map<Op, Op>([
  [op.globalLoad, op.bufferLoad],
  [op.globalStore, op.bufferStore],
  [op.globalAtomic, op.bufferAtomic],
  [op.scalarLoad, op.scalarBufferLoad],
  [op.coherentScalarLoad, op.coherentScalarBufferLoad],
]);

const SCALAR_LOADS = new OpSet([op.scalarLoad, op.coherentScalarLoad]);
const GLOBAL_ACCESSES = accessOps("global");
export const RAW_ACCESSES = accessOps("global", "flat");
const THROUGH_POINTERS = new OpSet([...SCALAR_LOADS.members, ...RAW_ACCESSES.members]);

/** Returns whether it may have left dead code. */
export function bindPointers(cx: ResourceContext): boolean {
  const { fn } = cx;
  const found = fn.withOp(THROUGH_POINTERS);
  if (found.length === 0) return false;
  if (!cx.rules.kernel && found.some((inst) => GLOBAL_ACCESSES.has(inst.op))) {
    rewriteOps(fn, GLOBAL_ACCESSES, (inst, b) => bindGlobal(cx, b, inst));
  }
  const hasRawPointers = found.some((inst) => RAW_ACCESSES.has(inst.op) && inst.forward === null);
  rewriteOps(fn, SCALAR_LOADS, (inst, b) => bindScalar(cx, b, inst, hasRawPointers));
  return true;
}

function describe(cx: ResourceContext, b: Builder, { pointer, terms }: SplitAddress): [descriptor: Inst, offset: Inst] {
  return [
    descriptorOf(
      b,
      pointer.map((origin) => cx.value(b, origin)),
    ),
    sumOf(b, terms),
  ];
}

/** A kernel's file may hold variables, and pointers into it are passed about, so it stays in guest memory. */
function isEmbedded({ origins, rules, code }: ResourceContext, { pointer }: SplitAddress): boolean {
  return !rules.kernel && code.length <= MAX_EMBEDDED_BYTES && origins.codeOffset(pointer) !== undefined;
}

function bindGlobal(cx: ResourceContext, b: Builder, inst: Inst): Inst | undefined {
  const [predicate, address, ...data] = inst.args as [Inst, Inst, ...Inst[]];
  const split = splitAddress(cx.tracer, address);
  if (!split) return undefined;
  const inBank = cx.origins.row(split.pointer[0]).op === "bank";
  if (!inBank && !(inst.op === op.globalLoad && isEmbedded(cx, split))) return undefined;
  if (inBank && !leadsForward(cx.tracer, address, split.pointer)) return undefined;
  const [descriptor, offset] = describe(cx, b, split);
  if (offset.op === op.constant && (Number(offset.data) | 0) < 0) return undefined;
  if (inBank && rangeOf(offset)[1] >= LEAST_GAP) noteReach(cx, split.pointer);
  return b.emit(
    AS_BUFFER.get(inst.op)!,
    inst.type,
    [predicate, descriptor, b.u32(0), offset, b.u32(0), ...data],
    inst.data,
  );
}

/** A binding ends where mapped memory does. Only the size that drivers keep after a pointer says where a buffer ends. */
function noteReach({ origins, rules, assumptions }: ResourceContext, [low]: Pointer): void {
  const row = origins.row(low);
  if (row.op !== "bank" || origins.known(origins.add({ ...row, offset: row.offset + rules.banks!.sizeAfterAddress })))
    return;
  const reason = `the code does not check its offsets from ${origins.describe(low)}, and no size follows that pointer`;
  assume(assumptions, ASSUMED.pointerReach, "up to the first gap", reason);
}

/** Where raw pointers are needed anyway, only tables in user registers are worth a binding. */
function bindScalar(cx: ResourceContext, b: Builder, inst: Inst, hasRawPointers: boolean): Inst | undefined {
  const { origins, tracer } = cx;
  const loaded = tracer.word(inst);
  if (loaded !== undefined && origins.constantOf(loaded) !== undefined) return cx.value(b, loaded);
  const split = splitScalarAddress(cx, b, inst.args[0]!);
  if (!split) return undefined;
  const [low] = split.pointer;
  const worthBinding = origins.variesByDraw(low) && (!hasRawPointers || origins.row(low).op === "userData");
  if (!worthBinding && !isEmbedded(cx, split)) return undefined;
  return b.emit(AS_BUFFER.get(inst.op)!, U32, describe(cx, b, split), inst.data);
}

/** Takes only the instruction's own offsets, which cannot be negative, so that nothing lies before the binding. */
function splitScalarAddress(cx: ResourceContext, b: Builder, address: Inst): SplitAddress | undefined {
  const [rest, constant] = withoutConstant(address);
  if (constant < 0) return undefined;
  const added = rest.op === op.iadd ? rest.args[1]! : undefined;
  const offset = added?.op === op.pack64 && hasBits(added.args[1]!, 0) ? added.args[0]! : undefined;
  const pointer = cx.tracer.pointer(offset ? rest.args[0]! : rest);
  if (pointer) return { pointer, terms: offset ? [offset, b.u32(constant)] : [b.u32(constant)] };
  const split = splitAddress(cx.tracer, address);
  return split && isEmbedded(cx, split) ? split : undefined;
}
