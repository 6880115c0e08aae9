/** A buffer whose descriptor is a pointer, and perhaps the size that the code checks its accesses against. */

import type { Builder } from "../../ir/builder.js";
import type { Inst } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import { U64 } from "../../ir/types.js";
import { bitField, type ResourceContext, withLiteral } from "../context.js";
import type { BufferAccess, BufferDescriptor, BufferExtent, BufferMemory, BufferUse } from "../rules.js";
import { perform } from "./access.js";

export function isPointer(descriptor: readonly unknown[]): boolean {
  return descriptor.length <= 3;
}

/** Whether `bytes` from an offset on end within a limit. */
export function fitsWithin(b: Builder, offset: Inst, bytes: number, limit: Inst): Inst {
  return b.and(b.op(op.ult, offset, limit), withLiteral(b, op.uge, b.op(op.isub, limit, offset), bytes));
}

export class PointerBuffer implements BufferDescriptor {
  constructor(
    private readonly cx: ResourceContext,
    private readonly use: BufferUse,
  ) {}

  extent([, , byteLimit]: readonly number[]): BufferExtent {
    const { reach } = this.use;
    return { byteLimit, size: byteLimit ?? (Number.isFinite(reach) ? this.cx.origins.constant(reach) : undefined) };
  }

  /** An access is in range or not as a whole. */
  access(b: Builder, access: BufferAccess, { bound, pointers }: BufferMemory): Inst[] {
    const { cx } = this;
    const { bytes, scalar, kind, predicate } = access;
    const [descriptor, , offset, scalarOffset] = access.address as [Inst, Inst, Inst, Inst];
    const [low, high, limit] = descriptor.args as [Inst, Inst, Inst?];
    const alignment = scalar || kind === "atomic" ? bytes : cx.alignmentOf(scalarOffset, cx.alignmentOf(offset, bytes));
    const hostChecks = bound ? bound.uncheckedWidth(alignment) === alignment : limit === undefined;
    const position = b.op(op.iadd, scalarOffset, offset);
    const inRange = hostChecks ? b.bool(true) : fitsWithin(b, position, bytes, limit!);
    if (bound) return perform(b, access, bound.place(b, position, alignment, scalar), inRange);
    const checked = { ...access, predicate: b.and(predicate, inRange) };
    const base = b.pack64(low, bitField(b, high, 0, 16));
    return pointers.access(b, checked, b.op(op.iadd, base, b.convert(op.uconvert, U64, position)));
  }
}
