/**
 * Buffer accesses, with RDNA2's addressing and range checks.
 *
 *   bufferLoad(descriptor(origins…), offset)   →   load(accessChain(buffer0, 0, offset >> 2))
 *
 * A descriptor that is only known at run time is used through its address, with the same checks.
 */

import { type TexelFormat, texelBytes, texelFormat, texelTypeOf } from "../../guests/amd/descriptors/formats.js";
import { unknownFormat } from "../../guests/amd/descriptors/layouts.js";
import type { Builder } from "../../ir/builder.js";
import { guestAccessOf } from "../../ir/guest.js";
import type { Inst } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import { unsupported } from "../../support/errors.js";
import { times } from "../../support/lists.js";
import { type Lowering, oneOf, withLiteral } from "../lowering.js";
import { perform, type Transfer } from "./access.js";
import type { Arrays } from "./arrays.js";
import { Addressing, type BufferAccess } from "./buffer-addressing.js";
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

const UNUSED: BufferUse & BufferHints = {
  scalar: false,
  vector: false,
  written: false,
  coherent: false,
  reach: 0,
  indexed: false,
  components: 0,
};

interface Buffer {
  use: BufferUse & BufferHints;
  /** Undefined for a pointer, whose descriptor is its two words and perhaps a size. */
  fields: BufferFields | undefined;
  /** Undefined where the descriptor is not traced. */
  words: number[] | undefined;
  bound?: BoundBuffer;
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

  bind({ rawReads, rawWrites }: Omit<Neighbours, "buffers">): void {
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
    for (const buffer of buffers) buffer.bind(this.arrays, { rawReads, rawWrites, buffers });
  }

  access(b: Builder, access: BufferAccess): Inst[] {
    const buffer = this.bufferOf(access.address[0]!);
    return access.format === undefined ? this.transfer(b, buffer, access) : this.convert(b, buffer, access);
  }

  private bufferOf(descriptor: Inst): Buffer {
    const words = this.lowering.tracer.all(descriptor.args);
    const key = words?.join() ?? descriptor;
    let buffer = this.byDescriptor.get(key);
    if (!buffer) {
      const use = { ...UNUSED };
      const fields = descriptor.args.length === 4 ? new BufferFields(this.lowering, descriptor, use) : undefined;
      buffer = { use, fields, words };
      this.byDescriptor.set(key, buffer);
    }
    return buffer;
  }

  /**
   * A descriptor that interleaves the lanes' words, by their ids, is how a wave reaches its scratch memory. The driver
   * fills in its address words late, so they may be missing or zero.
   */
  private isScratch({ fields, use }: Buffer): boolean {
    if (!fields || !use.vector || !fields.fixed("addThreadId")) return false;
    if (!use.indexed && (fields.known("swizzled") !== 0 || fields.known("stride") === 0)) return true;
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
      return access.kind === "load" ? times(access.bytes / 4, () => b.u32(0)) : [];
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
      return this.transfer(b, buffer, { ...texel, data });
    }
    const channels = decodeTexel(b, format, this.transfer(b, buffer, texel));
    const components = selectChannels(b, type, channels, selects).slice(0, access.bytes / 4);
    return access.halves ? components.map((word) => narrowed(b, word, type === "float")) : components;
  }

  /** Moves bytes. Texels, and what lies behind a pointer, are in range or not as a whole; all else word by word. */
  private transfer(b: Builder, buffer: Buffer, access: BufferAccess): Inst[] {
    if (this.isScratch(buffer)) return this.transferScratch(b, access);
    const { fields, bound } = buffer;
    const addressing = new Addressing(b, this.lowering, fields, access);
    const alignment = addressing.alignment();
    const width = (addressing.checksBytes && bound?.uncheckedWidth(alignment)) || 0;
    const hostChecks = fields ? width > 0 : width === alignment;

    const move = (part: Transfer, offset: Inst): Inst[] => {
      const position = addressing.position(offset);
      const inRange = hostChecks ? b.bool(true) : addressing.inRange(offset, position, part.bytes);
      if (!bound) {
        return this.pointers.access(
          b,
          { ...part, predicate: b.and(part.predicate, inRange) },
          addressing.address(position),
        );
      }
      const place = bound.place(b, position, hostChecks ? width : alignment);
      return perform(b, part, access.scalar ? { ...place, alignment: 4 } : place, inRange);
    };

    const checksWords = fields && access.format === undefined && !hostChecks && !addressing.checksIndexOnly;
    const isWide = access.bytes > 4 && access.kind !== "atomic";
    if (!isWide || !(addressing.swizzled || checksWords)) return move(access, addressing.offset);
    return times(access.bytes / 4, (word) => {
      const part = { ...access, bytes: 4, data: access.data.slice(word, word + 1) };
      return move(part, withLiteral(b, op.iadd, addressing.offset, 4 * word));
    }).flat();
  }

  /** The scalar offset counts the bytes of a whole wave. */
  private transferScratch(b: Builder, access: BufferAccess): Inst[] {
    const [, , offset, scalarOffset] = access.address as [Inst, Inst, Inst, Inst];
    const perLane = withLiteral(b, op.lshr, scalarOffset, Math.log2(this.lowering.module.waveSize));
    return this.arrays.accessScratch(b, access, b.op(op.iadd, offset, perLane));
  }
}
