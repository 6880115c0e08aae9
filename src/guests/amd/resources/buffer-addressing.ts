/** Buffer addressing: where an index and an offset lead, and whether that is in range. */

import type { Builder } from "../../../ir/builder.js";
import { hasBits } from "../../../ir/identities/rule.js";
import type { Inst } from "../../../ir/inst.js";
import { op } from "../../../ir/ops/index.js";
import { U64 } from "../../../ir/types.js";
import { bitField, type ResourceContext, withLiteral } from "../../../resources/context.js";
import { fitsWithin } from "../../../resources/memory/pointer-buffer.js";
import type { BufferAccess } from "../../../resources/rules.js";
import { ABSENT, BUFFER_FIELDS, RangeCheck } from "../descriptors/layouts.js";
import type { BufferFields } from "./buffer-fields.js";

/** Of one access. What the descriptor fixes is constant here, so all but one of the modes fold away. */
export class Addressing {
  /** Within the record, or within the buffer where there is no index. */
  readonly offset: Inst;
  private readonly descriptor: Inst;
  private readonly index: Inst;
  private readonly scalarOffset: Inst;
  /** A `RangeCheck`. */
  private readonly mode: Inst;

  constructor(
    private readonly b: Builder,
    private readonly cx: ResourceContext,
    private readonly fields: BufferFields,
    private readonly access: BufferAccess,
    readonly swizzled: boolean,
  ) {
    [this.descriptor, this.index, this.offset, this.scalarOffset] = access.address as [Inst, Inst, Inst, Inst];
    this.mode = fields.rangeCheckOf(b, access);
  }

  /** Whether the only check is that of the bytes against the buffer's size, which a host can make. */
  get checksBytes(): boolean {
    return this.access.scalar || (hasBits(this.mode, RangeCheck.Bytes) && !this.swizzled);
  }

  /** Whether the words of one access are all in range, or all out of it. */
  get checksIndexOnly(): boolean {
    return hasBits(this.mode, RangeCheck.Index) || hasBits(this.mode, RangeCheck.NotEmpty);
  }

  /** What divides the distance from the buffer's start. */
  alignment(): number {
    const { cx, fields } = this;
    const { bytes, scalar, kind } = this.access;
    if (scalar || kind === "atomic") return bytes;
    const ofOffsets = cx.alignmentOf(this.scalarOffset, cx.alignmentOf(this.offset, bytes));
    if (hasBits(this.index, 0) && !this.swizzled) return ofOffsets;
    const stride = fields.origin("stride");
    return stride === undefined
      ? 1
      : cx.divisorOf("stride", stride, this.swizzled ? Math.min(ofOffsets, 4) : ofOffsets);
  }

  /** The distance from the buffer's start of the byte at `offset`. */
  position(offset: Inst): Inst {
    return this.b.op(
      op.iadd,
      this.scalarOffset,
      this.swizzled ? this.swizzle(offset) : this.linear(this.index, offset),
    );
  }

  /** The guest address of a position. */
  address(position: Inst): Inst {
    const { b } = this;
    const base = b.pack64(this.descriptor.args[0]!, this.field("addressHigh"));
    const address = b.op(op.iadd, base, b.convert(op.uconvert, U64, position));
    return this.access.scalar ? b.op(op.bitAnd, address, b.u64(-4)) : address;
  }

  inRange(offset: Inst, position: Inst, bytes: number): Inst {
    const { b } = this;
    const records = this.descriptor.args[2]!;
    const stride = this.field("stride");
    const is = (mode: number) => withLiteral(b, op.ieq, this.mode, mode);
    if (this.access.scalar) {
      const limit = b.select(is(RangeCheck.Bytes), records, b.op(op.imul, records, withLiteral(b, op.umax, stride, 1)));
      return b.op(op.ult, withLiteral(b, op.bitAnd, position, -4), limit);
    }
    const indexFits = b.op(op.ult, this.index, records);
    const byRecord = b.and(indexFits, b.or(is(RangeCheck.Index), b.op(op.ult, offset, stride)));
    const byBytes =
      this.swizzled && !this.fields.checksByStride
        ? b.and(indexFits, fitsWithin(b, offset, bytes, stride))
        : fitsWithin(b, position, bytes, records);
    const notEmpty = withLiteral(b, op.ine, records, 0);
    return b.select(is(RangeCheck.Bytes), byBytes, b.select(is(RangeCheck.NotEmpty), notEmpty, byRecord));
  }

  private field(name: "stride" | "addressHigh"): Inst {
    const [word, offset, bits] = BUFFER_FIELDS[name];
    return bitField(this.b, this.descriptor.args[word]!, offset, bits);
  }

  private linear(index: Inst, offset: Inst): Inst {
    return this.b.op(op.iadd, this.b.op(op.imul, this.field("stride"), index), offset);
  }

  /** A swizzled buffer interleaves the words, or on GCN other elements, of 8, 16, 32 or 64 records. */
  private swizzle(offset: Inst): Inst {
    const { b, index } = this;
    const groupBits = withLiteral(b, op.iadd, this.fields.value(b, this.descriptor, "indexStride"), 3);
    const group = b.op(op.lshr, index, groupBits);
    const member = b.op(op.isub, index, b.op(op.shl, group, groupBits));
    const hasSize = this.fields.layouts.buffer.elementSize !== ABSENT;
    const elementBits = hasSize
      ? withLiteral(b, op.iadd, this.fields.value(b, this.descriptor, "elementSize"), 1)
      : b.u32(2);
    const whole = b.op(op.shl, b.u32(-1), elementBits);
    const row = b.op(op.shl, this.linear(group, b.op(op.bitAnd, offset, whole)), groupBits);
    return b.op(
      op.iadd,
      row,
      b.op(op.bitOr, b.op(op.shl, member, elementBits), b.op(op.bitAnd, offset, b.op(op.bitNot, whole))),
    );
  }
}
