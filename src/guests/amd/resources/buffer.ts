/** Accesses through a buffer descriptor (V#). One that is only known at run time is used through its address. */

import type { TexelFormat } from "../../../host/texel-format.js";
import { texelBytes, texelTypeOf } from "../../../host/texel-format.js";
import type { Builder } from "../../../ir/builder.js";
import { hasBits } from "../../../ir/identities/rule.js";
import type { Inst } from "../../../ir/inst.js";
import { op } from "../../../ir/ops/index.js";
import { F32, U32 } from "../../../ir/types.js";
import type { ResourceContext } from "../../../resources/context.js";
import { oneOf, withLiteral } from "../../../resources/context.js";
import type { Transfer } from "../../../resources/memory/access.js";
import { perform } from "../../../resources/memory/access.js";
import type {
  BufferAccess,
  BufferDescriptor,
  BufferExtent,
  BufferMemory,
  BufferUse,
  FetchInput,
} from "../../../resources/rules.js";
import {
  decodeTexel,
  encodeTexel,
  IDENTITY_SELECTS,
  narrowed,
  selectChannels,
  unselectChannels,
  widened,
} from "../../../resources/texels.js";
import { unsupported } from "../../../support/errors.js";
import { times } from "../../../support/lists.js";
import { lacksZero } from "../descriptors/gfx7.js";
import { type Layouts, RangeCheck, unknownFormat } from "../descriptors/layouts.js";
import { Addressing } from "./buffer-addressing.js";
import { BufferFields } from "./buffer-fields.js";

/** By their bytes. */
const WORD_FORMATS: Readonly<Record<number, string>> = {
  4: "R32_UINT",
  8: "R32G32_UINT",
  12: "R32G32B32_UINT",
  16: "R32G32B32A32_UINT",
};

/** What an access gives where there is no buffer. */
function nothing(b: Builder, { kind, bytes, data }: BufferAccess): Inst[] {
  if (kind === "atomic") return [b.fn.zero(data[0]!.type)];
  return kind === "load" ? times(Math.ceil(bytes / 4), () => b.u32(0)) : [];
}

/** (2n + 1) / (2^bits − 1), of a whole number as a float. */
function oddFraction(b: Builder, word: Inst, bits: number): Inst {
  const odd = b.op(op.fadd, b.op(op.fmul, b.bitcast(F32, word), b.f32(2)), b.f32(1));
  return b.bitcast(U32, b.op(op.fdiv, odd, b.f32(2 ** bits - 1)));
}

export class DescribedBuffer implements BufferDescriptor {
  private readonly fields: BufferFields;

  constructor(
    private readonly cx: ResourceContext,
    descriptor: Inst,
    private readonly use: BufferUse,
    private readonly layouts: Layouts,
  ) {
    this.fields = new BufferFields(cx, descriptor, use, layouts);
  }

  /**
   * A descriptor that interleaves the lanes' words, by their ids, is how a wave reaches its scratch memory. The driver
   * fills in its address words late, so they may be missing or zero.
   */
  isScratch(): boolean {
    const { fields, use } = this;
    if (!use.vector || !fields.fixed("addThreadId")) return false;
    if (!use.indexed && (fields.known("swizzled") !== 0 || fields.known("stride") === 0)) return true;
    throw unsupported(`the descriptor at ${fields.chain} adds the lane's id, but is not one of scratch memory`);
  }

  texelBytes(access: BufferAccess): number | undefined {
    const format =
      this.layouts.bufferFormats.all[
        (access.format === "descriptor" ? this.fields.fixed("format") : access.format) ?? 0
      ];
    return format && texelBytes(format);
  }

  extent(words: readonly number[]): BufferExtent {
    const { fields } = this;
    const { origins } = this.cx;
    const records = words[2]!;
    if (fields.rangeCheck() === RangeCheck.Bytes) {
      return { byteLimit: records, size: fields.fixed("swizzled") ? undefined : records };
    }
    const byteLimit = origins.apply("mul", records, origins.applyTo("max", fields.origin("stride")!, 1));
    return { byteLimit, size: this.use.vector ? this.sizeOfRecords(records) : byteLimit };
  }

  access(b: Builder, access: BufferAccess, memory: BufferMemory): Inst[] {
    const move = (): Inst[] =>
      access.format === undefined ? this.transfer(b, memory, access) : this.convert(b, memory, access);
    return b.ifElse(this.isScratch() ? b.bool(true) : this.fields.isBound(b, access), move, () => nothing(b, access));
  }

  fetch(b: Builder, access: BufferAccess, input: FetchInput): Inst[] | undefined {
    const { fields } = this;
    const formats = this.layouts.bufferFormats;
    const byDescriptor = access.format === "descriptor";
    const code = byDescriptor ? fields.fixed("format") : (access.format as number | undefined);
    const format = formats.all[code ?? formats.codeOf(WORD_FORMATS[access.bytes] ?? "") ?? 0];
    if (!format?.channels.length || lacksZero(format) || access.halves) return undefined;
    if (fields.fixed("swizzled") || fields.fixed("addThreadId") || !hasBits(fields.isBound(b, access), 1))
      return undefined;
    const check = fields.rangeCheck();
    if (check !== RangeCheck.Index && check !== RangeCheck.IndexAndOffset) return undefined;
    const channels = input({ count: fields.origins[2]!, stride: fields.origin("stride")! }, format);
    if (!channels) return undefined;
    const addressing = new Addressing(b, this.cx, fields, access, false);
    const words = channels.map((word, at) => {
      const offset = withLiteral(b, op.iadd, addressing.offset, code === undefined ? 4 * at : 0);
      const inRange = addressing.inRange(offset, addressing.position(offset), 4);
      return b.select(b.and(access.predicate, inRange), word, b.u32(0));
    });
    if (code === undefined) return words;
    const selects = byDescriptor ? fields.value(b, access.address[0]!, "channelSelect") : b.u32(IDENTITY_SELECTS);
    return selectChannels(b, texelTypeOf(format), words, selects).slice(0, access.bytes / 4);
  }

  /** The last record need not be whole, and a record's fields may lie past its stride. */
  private sizeOfRecords(records: number): number | undefined {
    const { fields } = this;
    const { origins } = this.cx;
    const { reach, scalar } = this.use;
    if (!Number.isFinite(reach) || scalar || fields.fixed("swizzled") || fields.rangeCheck() === RangeCheck.NotEmpty) {
      return undefined;
    }
    const lastStart = origins.apply("mul", origins.applyTo("sub", records, 1), fields.origin("stride")!);
    return origins.select(records, origins.applyTo("add", lastStart, reach), origins.constant(0));
  }

  private convert(b: Builder, memory: BufferMemory, access: BufferAccess): Inst[] {
    const { fields } = this;
    const formats = this.layouts.bufferFormats;
    const descriptor = access.address[0]!;
    const byDescriptor = access.format === "descriptor";
    const selects = byDescriptor ? fields.value(b, descriptor, "channelSelect") : b.u32(IDENTITY_SELECTS);
    const withFormat = (code: number): Inst[] => {
      const format = formats.all[code];
      if (format?.channels.length) return this.convertAs(b, memory, access, format, selects);
      if (code === 0 || chosen.op !== op.constant) return nothing(b, access);
      throw unknownFormat(byDescriptor ? fields.chain : "the instruction", code);
    };
    const chosen = byDescriptor ? fields.value(b, descriptor, "format") : b.u32(access.format as number);
    return chosen.op === op.constant ? withFormat(Number(chosen.data)) : oneOf(b, chosen, formats.count, withFormat);
  }

  private convertAs(
    b: Builder,
    memory: BufferMemory,
    access: BufferAccess,
    format: TexelFormat,
    selects: Inst,
  ): Inst[] {
    const type = texelTypeOf(format);
    const texel = { ...access, bytes: texelBytes(format) };
    if (access.kind === "store") {
      const components = access.halves ? access.data.map((half) => widened(b, half, type)) : access.data;
      const data = encodeTexel(b, format, unselectChannels(b, components, selects));
      return this.transfer(b, memory, { ...texel, data });
    }
    const decoded = decodeTexel(b, format, this.transfer(b, memory, texel));
    const channels = lacksZero(format)
      ? decoded.map((word, index) => oddFraction(b, word, format.channels[index]!))
      : decoded;
    const components = selectChannels(b, type, channels, selects).slice(0, access.bytes / 4);
    return access.halves ? components.map((word) => narrowed(b, word, type === "float")) : components;
  }

  /** Moves bytes. Texels are in range or not as a whole; all else word by word. */
  private transfer(b: Builder, memory: BufferMemory, access: BufferAccess): Inst[] {
    if (this.isScratch()) return this.transferScratch(b, memory, access);
    const swizzled = access.scalar ? b.u32(0) : this.fields.value(b, access.address[0]!, "swizzled");
    const move = (isSwizzled: boolean) => () =>
      this.transferBy(b, memory, access, new Addressing(b, this.cx, this.fields, access, isSwizzled));
    return b.ifElse(withLiteral(b, op.ine, swizzled, 0), move(true), move(false));
  }

  private transferBy(
    b: Builder,
    { bound, pointers }: BufferMemory,
    access: BufferAccess,
    addressing: Addressing,
  ): Inst[] {
    const alignment = addressing.alignment();
    const width = (addressing.checksBytes && bound?.uncheckedWidth(alignment)) || 0;
    const hostChecks = width > 0;

    const move = (part: Transfer, offset: Inst): Inst[] => {
      const position = addressing.position(offset);
      const inRange = hostChecks ? b.bool(true) : addressing.inRange(offset, position, part.bytes);
      if (!bound) {
        return pointers.access(b, { ...part, predicate: b.and(part.predicate, inRange) }, addressing.address(position));
      }
      return perform(b, part, bound.place(b, position, hostChecks ? width : alignment, access.scalar), inRange);
    };

    const isWholeOrNothing = addressing.checksBytes && alignment >= access.bytes && bound?.endsOn(alignment);
    const checksWords = access.format === undefined && !hostChecks && !isWholeOrNothing && !addressing.checksIndexOnly;
    const isWide = access.bytes > 4 && access.kind !== "atomic";
    if (!isWide || !(addressing.swizzled || checksWords)) return move(access, addressing.offset);
    return times(access.bytes / 4, (word) => {
      const part = { ...access, bytes: 4, data: access.data.slice(word, word + 1) };
      return move(part, withLiteral(b, op.iadd, addressing.offset, 4 * word));
    }).flat();
  }

  /** The scalar offset counts the bytes of a whole wave. */
  private transferScratch(b: Builder, { arrays }: BufferMemory, access: BufferAccess): Inst[] {
    const [, , offset, scalarOffset] = access.address as [Inst, Inst, Inst, Inst];
    const perLane = withLiteral(b, op.lshr, scalarOffset, Math.log2(this.cx.module.waveSize));
    return arrays.accessScratch(b, access, b.op(op.iadd, offset, perLane));
  }
}
