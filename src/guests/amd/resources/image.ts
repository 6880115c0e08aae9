/** What an image's descriptor (T#) says. */
import type { ImageShape } from "../../../host/reflection.js";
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
import { CLAMPED_FLOAT, type Formats, fragmentMaskOf } from "../descriptors/formats.js";
import { ABSENT, type Layouts, LOD_ONE, typeOf } from "../descriptors/layouts.js";

type Name = keyof Layouts["image"];

/** By `borderOrder`: the component of the border colour that each channel of the image takes. */
const BORDER_ORDERS = ["rgba", "ragb", "abgr", "argb", "bgra", "grab"];
/** What a sample that has no fragment reads as. */
const NO_FRAGMENT = 8;

export class ImageFields implements DescribedImage {
  private readonly b: Builder;

  private readonly all: Formats["all"];

  constructor(
    private readonly fields: DescriptorFields,
    private readonly layouts: Layouts,
    shape: ImageShape,
  ) {
    this.b = fields.b;
    this.all = layouts.imageFormats.all;
    if (layouts.typeShapesAddresses && !fields.inTable) {
      fields.fixed("type", layouts.image.type, typeOf(shape));
    }
  }

  get chain(): string {
    return this.fields.chain;
  }

  formats(keyOf: (format: TexelFormat) => string | undefined, guess: () => string): Case<TexelFormat | undefined>[] {
    const { b, fields } = this;
    const { format: field } = this.layouts.image;
    if (!fields.inTable) return always(b, this.all[fields.seen(field)[0] ?? 0]);
    const keyOfCode = (code: number) => this.all[code] && keyOf(this.all[code]);
    return fields
      .cases("format", field, keyOfCode, () => this.layouts.imageFormats.codeOf(guess())!)
      .map(({ value, holds }) => ({ value: this.all[value], holds }));
  }

  fixFormat(): void {
    if (!this.fields.inTable) this.fields.fixed("format", this.layouts.image.format);
  }

  withNumber({ name, number }: TexelFormat, wanted: Gamma): TexelFormat | undefined {
    if (number !== "UNORM" && number !== "SRGB") return undefined;
    return this.all[this.layouts.imageFormats.codeOf(name.replace(number, wanted)) ?? 0];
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
    const lastLayer = shape.endsWith("array")
      ? b.op(op.isub, this.read("lastLayer"), this.read("baseLayer"))
      : b.u32(0);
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
    return this.fields.fixed("channelSelect", this.layouts.image.channelSelect, IDENTITY_SELECTS);
  }

  orderBorder(color: Inst[]): Inst[] {
    const { b } = this;
    if (this.layouts.image.borderOrder === ABSENT) return color;
    const order = this.fields.fixed("borderOrder", this.layouts.image.borderOrder);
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
    const most = fields.greatest("levels", this.layouts.image.levels, (both) => (both >> 4) - (both & 15) + 1);
    const count = withLiteral(b, op.iadd, b.op(op.isub, this.read("lastLevel"), this.read("baseLevel")), 1);
    return [fields.inTable ? count : b.u32(most), most];
  }

  hasMinLod(): Inst {
    return this.b.not(this.fields.isAmong("minLod", this.layouts.image.minLod, [0]));
  }

  minLod(): Inst {
    const { b } = this;
    const past = b.op(op.isub, this.read("minLod"), withLiteral(b, op.imul, this.read("baseLevel"), LOD_ONE));
    return b.op(op.fmul, b.convert(op.stof, F32, past), b.f32(1 / LOD_ONE));
  }

  clampsReference(byHost: boolean): Inst {
    const normalized = byHost ? [] : this.all.flatMap((format, code) => (format?.number === "UNORM" ? code : []));
    const clamping = [this.layouts.imageFormats.codeOf(CLAMPED_FLOAT) ?? [], normalized].flat();
    return clamping.length > 0
      ? this.fields.isAmong("format", this.layouts.image.format, clamping)
      : this.b.bool(false);
  }

  private read(name: Name): Inst {
    return this.fields.read(this.layouts.image[name]);
  }
}
