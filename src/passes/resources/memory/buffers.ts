/**
 * Buffer accesses, with RDNA2's addressing and range checks.
 *
 *   bufferLoad(descriptor(origins…), offset)   →   load(accessChain(buffer0, 0, offset >> 2))
 *
 * A descriptor that is only known at run time is used through its address, with the same checks.
 */
import { unsupported } from "../../../errors.js";
import { BUFFER_FIELDS, RangeCheck, unknownFormat } from "../../../host/amd-descriptors.js";
import { type TexelFormat, texelBytes, texelFormat, texelTypeOf } from "../../../host/amd-formats.js";
import type { Builder } from "../../../ir/builder.js";
import { type GuestAccess, guestAccessOf } from "../../../ir/guest.js";
import type { Inst } from "../../../ir/inst.js";
import { op } from "../../../ir/ops/index.js";
import { U64 } from "../../../ir/types.js";
import { bitField, type Lowering, oneOf, withLiteral } from "../lowering.js";
import { perform, type Transfer } from "./access.js";
import type { Arrays } from "./arrays.js";
import { BoundBuffer, type BufferUse, type Neighbours } from "./buffer-bindings.js";
import { BufferFields, type BufferHints } from "./buffer-fields.js";
import type { Pointers } from "./pointers.js";
import {
  decodeTexel,
  encodeTexel,
  IDENTITY_SELECTS,
  narrowed,
  selectChannels,
  unselectChannels,
  widened,
} from "./texels.js";

/** Buffers have the formats below this one. */
const FORMAT_COUNT = 78;

interface Buffer {
  use: BufferUse & BufferHints;
  /** Undefined for a pointer, whose descriptor is its two words and perhaps a size. */
  fields: BufferFields | undefined;
  /** Undefined where the descriptor is not traced. */
  words: number[] | undefined;
  bound?: BoundBuffer;
}

interface BufferAccess extends GuestAccess {
  /** By the whole wave: a word at a time, with the low bits of the address ignored. */
  scalar?: boolean;
}

/** Undefined for any other instruction. */
export function bufferAccessOf(b: Builder, inst: Inst): BufferAccess | undefined {
  if (inst.op !== op.scalarBufferLoad) {
    const access = guestAccessOf(inst);
    return access?.space === "buffer" ? access : undefined;
  }
  const address = [inst.args[0]!, b.u32(0), b.u32(4 * op.scalarBufferLoad.of(inst)), inst.args[1]!];
  return { kind: "load", space: "buffer", predicate: b.bool(true), address, data: [], bytes: 4, scalar: true };
}

export class Buffers {
  private readonly byDescriptor = new Map<Inst | string, Buffer>();
  /** These reach as far as their format says, which may be guessed from all of them together. */
  private readonly formatted: [access: BufferAccess, start: number][] = [];

  constructor(
    private readonly lowering: Lowering,
    private readonly arrays: Arrays,
    private readonly pointers: Pointers,
  ) {}

  /** To be called for every access before `bind`. */
  survey(access: BufferAccess): void {
    const [descriptor, index, ...offsets] = access.address as [Inst, Inst, Inst, Inst];
    const { use } = this.bufferOf(descriptor);
    const fixed = offsets.every((offset) => offset.op === op.constant);
    const start = fixed ? Number(offsets[0].data) + Number(offsets[1].data) : Infinity;
    use.reach = Math.max(use.reach, start + (access.format === undefined ? access.bytes : 0));
    use[access.scalar ? "scalar" : "vector"] = true;
    use.written ||= access.kind !== "load";
    use.coherent ||= access.coherent ?? false;
    use.indexed ||= index.op !== op.constant;
    if (access.format === undefined) return;
    use.components = Math.max(use.components, access.bytes / 4);
    this.formatted.push([access, start]);
  }

  /** Whether some access goes by address, and whether one of those writes. */
  get unbound(): { reads: boolean; writes: boolean } {
    const loose = [...this.byDescriptor.values()].filter((buffer) => !buffer.words && !this.isScratch(buffer));
    return { reads: loose.length > 0, writes: loose.some(({ use }) => use.written) };
  }

  get anyWritten(): boolean {
    return [...this.byDescriptor.values()].some((buffer) => buffer.use.written && !this.isScratch(buffer));
  }

  bind(others: Omit<Neighbours, "buffers">): void {
    for (const [access, start] of this.formatted) {
      const { use, fields } = this.bufferOf(access.address[0]!);
      const format = texelFormat((access.format === "descriptor" ? fields!.fixed("format") : access.format) ?? 0);
      if (format) use.reach = Math.max(use.reach, start + texelBytes(format));
    }
    const buffers: BoundBuffer[] = [];
    for (const buffer of this.byDescriptor.values()) {
      if (!buffer.words || this.isScratch(buffer)) continue;
      buffer.bound = new BoundBuffer(this.lowering, buffer.words, buffer.fields, buffer.use);
      buffers.push(buffer.bound);
    }
    for (const buffer of buffers) buffer.bind(this.arrays, { ...others, buffers });
  }

  access(b: Builder, access: BufferAccess): Inst[] {
    const buffer = this.bufferOf(access.address[0]!);
    return access.format === undefined ? this.transfer(b, buffer, access, true) : this.convert(b, buffer, access);
  }

  private bufferOf(descriptor: Inst): Buffer {
    const words = this.lowering.tracer.all(descriptor.args);
    const key = words?.join() ?? descriptor;
    let buffer = this.byDescriptor.get(key);
    if (!buffer) {
      const use = {
        scalar: false,
        vector: false,
        written: false,
        coherent: false,
        reach: 0,
        indexed: false,
        components: 0,
      };
      const fields = descriptor.args.length === 4 ? new BufferFields(this.lowering, descriptor, use) : undefined;
      buffer = { use, fields, words };
      this.byDescriptor.set(key, buffer);
    }
    return buffer;
  }

  /** A descriptor that interleaves the lanes' words, by their ids, is how a wave reaches its scratch memory. */
  private isScratch({ fields, use }: Buffer): boolean {
    if (!fields || !use.vector || !fields.fixed("addThreadId")) return false;
    if (!use.indexed && fields.fixed("swizzled") !== 0) return true;
    throw unsupported(`the descriptor at ${fields.chain} adds the lane's id, but is not one of scratch memory`);
  }

  private convert(b: Builder, buffer: Buffer, access: BufferAccess): Inst[] {
    const fields = buffer.fields!;
    const descriptor = access.address[0]!;
    const byDescriptor = access.format === "descriptor";
    const selects = byDescriptor ? fields.value(b, descriptor, "channelSelect") : b.u32(IDENTITY_SELECTS);
    const withFormat = (code: number): Inst[] => {
      const format = texelFormat(code);
      if (format?.channels.length) return this.convertAs(b, buffer, access, format, selects);
      if (code !== 0) throw unknownFormat(byDescriptor ? fields.chain : "the instruction", code);
      return access.kind === "load" ? Array.from({ length: access.bytes / 4 }, () => b.u32(0)) : [];
    };
    const code = byDescriptor ? fields.value(b, descriptor, "format") : b.u32(access.format as number);
    return code.op === op.constant ? withFormat(Number(code.data)) : oneOf(b, code, FORMAT_COUNT, withFormat);
  }

  private convertAs(b: Builder, buffer: Buffer, access: BufferAccess, format: TexelFormat, selects: Inst): Inst[] {
    const type = texelTypeOf(format);
    const texel = { ...access, bytes: texelBytes(format) };
    if (access.kind === "store") {
      const components = access.halves ? access.data.map((half) => widened(b, half, type)) : access.data;
      const data = encodeTexel(b, format, unselectChannels(b, components, selects));
      return this.transfer(b, buffer, { ...texel, data }, false);
    }
    const channels = decodeTexel(b, format, this.transfer(b, buffer, texel, false));
    const components = selectChannels(b, type, channels, selects).slice(0, access.bytes / 4);
    return access.halves ? components.map((word) => narrowed(b, word, type === "float")) : components;
  }

  /** Moves bytes. `byWords` says that each word is in range or not on its own, as for all but texels. */
  private transfer(b: Builder, buffer: Buffer, access: BufferAccess, byWords: boolean): Inst[] {
    const { lowering } = this;
    const [descriptor, index, offset, scalarOffset] = access.address as [Inst, Inst, Inst, Inst];
    if (this.isScratch(buffer)) {
      // The scalar offset counts the bytes of a whole wave.
      const perLane = withLiteral(b, op.lshr, scalarOffset, Math.log2(lowering.module.waveSize));
      return this.arrays.accessScratch(b, access, b.op(op.iadd, offset, perLane));
    }
    const { fields, bound } = buffer;
    const swizzled = !access.scalar && this.isSwizzled(fields);
    const mode = fields && !access.scalar ? fields.value(b, descriptor, "rangeCheck") : b.u32(RangeCheck.Bytes);
    const fixedMode = mode.op === op.constant ? mode.data : undefined;
    const alignment = swizzled ? lowering.alignmentOf(offset, 4) : this.alignmentOf(buffer, access);
    const width = fixedMode === RangeCheck.Bytes && !swizzled ? (bound?.uncheckedWidth(alignment) ?? 0) : 0;
    // Behind a pointer with a size, an access is in range as a whole or not at all.
    const asWhole = descriptor.args.length === 3;
    const unchecked = asWhole && width < alignment ? 0 : width;
    const checksOffset = unchecked === 0 && fixedMode !== RangeCheck.Index && fixedMode !== RangeCheck.NotEmpty;

    const move = (part: Transfer, within: Inst): Inst[] => {
      const inBuffer = swizzled ? swizzle(b, fields!, descriptor, index, within) : linear(b, descriptor, index, within);
      const total = b.op(op.iadd, scalarOffset, inBuffer);
      const start = access.scalar && !bound ? withLiteral(b, op.bitAnd, total, -4) : total;
      const inRange = unchecked
        ? b.bool(true)
        : this.inRange(b, buffer, access, swizzled, mode, within, start, part.bytes);
      if (bound) {
        const place = bound.place(b, start, unchecked || alignment);
        return perform(b, part, access.scalar ? { ...place, alignment: 4 } : place, inRange);
      }
      const base = b.pack64(descriptor.args[0]!, bitField(b, descriptor.args[1]!, 0, BUFFER_FIELDS.addressHigh[2]));
      const address = b.op(op.iadd, base, b.convert(op.uconvert, U64, start));
      if (!access.scalar)
        return this.pointers.access(b, { ...part, predicate: b.and(part.predicate, inRange) }, address);
      return this.pointers.access(b, { ...part, predicate: inRange }, b.op(op.bitAnd, address, b.u64(-4)));
    };

    if (access.bytes <= 4 || access.kind === "atomic" || !(swizzled || (byWords && !asWhole && checksOffset)))
      return move(access, offset);
    return Array.from({ length: access.bytes / 4 }, (_, word) => {
      const part = { ...access, bytes: 4, data: access.data.slice(word, word + 1) };
      return move(part, withLiteral(b, op.iadd, offset, 4 * word));
    }).flat();
  }

  private isSwizzled(fields: BufferFields | undefined): boolean {
    const swizzled = fields ? fields.fixed("swizzled") : 0;
    if (swizzled === undefined) {
      this.lowering.assume("memory", "not swizzled", "a buffer's descriptor is only known at run time");
    }
    return swizzled === 1;
  }

  /** Of the access's offset from the start of the buffer. */
  private alignmentOf({ fields }: Buffer, { address, bytes, scalar, kind }: BufferAccess): number {
    if (scalar || kind === "atomic") return bytes;
    const { lowering } = this;
    const [, index, offset, scalarOffset] = address as [Inst, Inst, Inst, Inst];
    const ofOffsets = lowering.alignmentOf(scalarOffset, lowering.alignmentOf(offset, bytes));
    if (index.op === op.constant && !index.data) return ofOffsets;
    const stride = fields!.origin("stride");
    return stride === undefined ? 1 : lowering.divisorOf("stride", stride, ofOffsets);
  }

  private inRange(
    b: Builder,
    buffer: Buffer,
    access: BufferAccess,
    swizzled: boolean,
    mode: Inst,
    offset: Inst,
    start: Inst,
    bytes: number,
  ): Inst {
    const [descriptor, index] = access.address as [Inst, Inst];
    const records = descriptor.args[2]!;
    const stride = strideOf(b, descriptor);
    const fits = (from: Inst, limit: Inst) =>
      b.and(b.op(op.ult, from, limit), withLiteral(b, op.uge, b.op(op.isub, limit, from), bytes));
    const is = (check: number) => withLiteral(b, op.ieq, mode, check);
    if (access.scalar) {
      const asBytes = withLiteral(b, op.ieq, buffer.fields!.value(b, descriptor, "rangeCheck"), RangeCheck.Bytes);
      const limit = b.select(asBytes, records, b.op(op.imul, records, withLiteral(b, op.umax, stride, 1)));
      return b.op(op.ult, withLiteral(b, op.bitAnd, start, -4), limit);
    }
    const indexFits = b.op(op.ult, index, records);
    const inRecord = b.and(indexFits, b.or(is(RangeCheck.Index), b.op(op.ult, offset, stride)));
    const inBytes = swizzled ? b.and(indexFits, fits(offset, stride)) : fits(start, records);
    return b.select(
      is(RangeCheck.Bytes),
      inBytes,
      b.select(is(RangeCheck.NotEmpty), withLiteral(b, op.ine, records, 0), inRecord),
    );
  }
}

function strideOf(b: Builder, descriptor: Inst): Inst {
  const [word, offset, bits] = BUFFER_FIELDS.stride;
  return bitField(b, descriptor.args[word]!, offset, bits);
}

function linear(b: Builder, descriptor: Inst, index: Inst, offset: Inst): Inst {
  return b.op(op.iadd, b.op(op.imul, strideOf(b, descriptor), index), offset);
}

/** A swizzled buffer interleaves the words of 8, 16, 32 or 64 records. */
function swizzle(b: Builder, fields: BufferFields, descriptor: Inst, index: Inst, offset: Inst): Inst {
  const groupBits = withLiteral(b, op.iadd, fields.value(b, descriptor, "indexStride"), 3);
  const group = b.op(op.lshr, index, groupBits);
  const member = b.op(op.isub, index, b.op(op.shl, group, groupBits));
  const row = b.op(op.shl, linear(b, descriptor, group, withLiteral(b, op.bitAnd, offset, -4)), groupBits);
  return b.op(op.iadd, row, b.op(op.bitOr, withLiteral(b, op.shl, member, 2), withLiteral(b, op.bitAnd, offset, 3)));
}
