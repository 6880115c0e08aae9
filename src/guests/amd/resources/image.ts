/** What an image's descriptor (T#) says. */
import type { TexelFormat } from "../../../host/texel-format.js";
import type { Builder } from "../../../ir/builder.js";
import { componentsOf } from "../../../ir/guest.js";
import type { Inst } from "../../../ir/inst.js";
import { op } from "../../../ir/ops/index.js";
import { F32 } from "../../../ir/types.js";
import { withLiteral } from "../../../resources/context.js";
import type { ImageAccess } from "../../../resources/images/access.js";
import type { DescribedImage, Gamma } from "../../../resources/images/described.js";
import { always, type Case, type DescriptorFields } from "../../../resources/images/fields.js";
import { IDENTITY_SELECTS, selectChannels } from "../../../resources/texels.js";
import { CLAMPED_FLOAT, FORMAT_CODES, fragmentMaskOf, texelFormat, texelFormatCode } from "../descriptors/formats.js";
import { IMAGE_FIELDS, LOD_ONE } from "../descriptors/layouts.js";

type Name = keyof typeof IMAGE_FIELDS;

/** By `borderOrder`: the component of the border colour that each channel of the image takes. */
const BORDER_ORDERS = ["rgba", "ragb", "abgr", "argb", "bgra", "grab"];
/** What a sample that has no fragment reads as. */
const NO_FRAGMENT = 8;

export class ImageFields implements DescribedImage {
  private readonly b: Builder;

  constructor(private readonly fields: DescriptorFields) {
    this.b = fields.b;
  }

  get chain(): string {
    return this.fields.chain;
  }

  formats(keyOf: (format: TexelFormat) => string | undefined, guess: () => string): Case<TexelFormat | undefined>[] {
    const { b, fields } = this;
    const { format: field } = IMAGE_FIELDS;
    if (!fields.inTable) return always(b, texelFormat(fields.seen(field)[0] ?? 0));
    const keyOfCode = (code: number) => texelFormat(code) && keyOf(texelFormat(code)!);
    return fields
      .cases("format", field, keyOfCode, () => texelFormatCode(guess())!)
      .map(({ value, holds }) => ({ value: texelFormat(value), holds }));
  }

  fixFormat(): void {
    if (!this.fields.inTable) this.fields.fixed("format", IMAGE_FIELDS.format);
  }

  withNumber({ name, number }: TexelFormat, wanted: Gamma): TexelFormat | undefined {
    if (number !== "UNORM" && number !== "SRGB") return undefined;
    return texelFormat(texelFormatCode(name.replace(number, wanted)) ?? 0);
  }

  needsNoBinding(format: TexelFormat): boolean {
    return fragmentMaskOf(format) !== undefined;
  }

  /**
   * FMASK says which fragment of a multisampled image holds each sample's colour. A host's images are not compressed in
   * that way, so sample n has fragment n, whatever lies in the guest's memory.
   */
  answer({ opcode, operands, shape }: ImageAccess, format: TexelFormat): Inst[] {
    const mask = fragmentMaskOf(format)!;
    const { b } = this;
    const plusOne = (value: Inst) => withLiteral(b, op.iadd, value, 1);
    const width = b.op(op.bitOr, this.read("widthLow"), withLiteral(b, op.shl, this.read("widthHigh"), 2));
    const lastLayer = shape.endsWith("array") ? b.op(op.isub, this.read("depth"), this.read("baseLayer")) : b.u32(0);
    const size = [width, this.read("height"), lastLayer].map(plusOne);
    if (opcode === op.textureSize) return [...size, b.u32(1)];
    const words = [0, 0];
    for (let sample = 0; sample < mask.samples; sample++) {
      words[sample >> 3]! |= (sample < mask.fragments ? sample : NO_FRAGMENT) << (4 * (sample & 7));
    }
    const inside = componentsOf(b, operands.coordinates!).reduce(
      (all, at, axis) => b.and(all, b.op(op.ult, at, size[axis]!)),
      b.bool(true),
    );
    const channels = words.map((word) => b.select(inside, b.u32(word), b.u32(0)));
    return selectChannels(b, "uint", channels, this.selects());
  }

  selects(): Inst {
    return this.fields.fixed("channelSelect", IMAGE_FIELDS.channelSelect, IDENTITY_SELECTS);
  }

  orderBorder(color: Inst[]): Inst[] {
    const { b } = this;
    const order = this.fields.fixed("borderOrder", IMAGE_FIELDS.borderOrder);
    return color.map((own, channel) =>
      BORDER_ORDERS.reduce(
        (other, letters, index) =>
          b.select(withLiteral(b, op.ieq, order, index), color["rgba".indexOf(letters[channel]!)]!, other),
        own,
      ),
    );
  }

  levels(): [count: Inst, most: number] {
    const { b, fields } = this;
    const most = fields.greatest("levels", IMAGE_FIELDS.levels, (both) => (both >> 4) - (both & 15) + 1);
    const count = withLiteral(b, op.iadd, b.op(op.isub, this.read("lastLevel"), this.read("baseLevel")), 1);
    return [fields.inTable ? count : b.u32(most), most];
  }

  hasMinLod(): Inst {
    return this.b.not(this.fields.isAmong("minLod", IMAGE_FIELDS.minLod, [0]));
  }

  minLod(): Inst {
    const { b } = this;
    const past = b.op(op.isub, this.read("minLod"), withLiteral(b, op.imul, this.read("baseLevel"), LOD_ONE));
    return b.op(op.fmul, b.convert(op.stof, F32, past), b.f32(1 / LOD_ONE));
  }

  clampsReference(byHost: boolean): Inst {
    const normalized = byHost ? [] : FORMAT_CODES.filter((code) => texelFormat(code)!.number === "UNORM");
    return this.fields.isAmong("format", IMAGE_FIELDS.format, [CLAMPED_FLOAT, ...normalized]);
  }

  private read(name: Name): Inst {
    return this.fields.read(IMAGE_FIELDS[name]);
  }
}
