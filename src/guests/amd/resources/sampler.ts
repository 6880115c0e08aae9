/** What a sampler's descriptor (S#) says. */
import { assume } from "../../../host/assumptions.js";
import type { ImageShape } from "../../../host/reflection.js";
import type { Builder } from "../../../ir/builder.js";
import { hasBits } from "../../../ir/identities/rule.js";
import type { Inst } from "../../../ir/inst.js";
import { op } from "../../../ir/ops/index.js";
import { F32, U32 } from "../../../ir/types.js";
import { bitField, withLiteral } from "../../../resources/context.js";
import type { DescribedSampler, Gamma, Wrap } from "../../../resources/images/described.js";
import type { Case, DescriptorFields } from "../../../resources/images/fields.js";
import { SHAPES } from "../../../resources/images/image-bindings.js";
import { unsupported } from "../../../support/errors.js";
import { AMD_ASSUMED } from "../assumptions.js";
import { ABSENT, BORDER_IN_TABLE, type Layouts, LOD_ONE, SECOND_BIAS_ONE } from "../descriptors/layouts.js";

type Name = keyof Layouts["sampler"];

const WRAPS = ["wrapU", "wrapV", "wrapW"] as const;
/** A wrap's lowest bit mirrors, and the others are one of these. */
const Edge = { Repeat: 0, Clamp: 1, HalfBorder: 2, Border: 3 } as const;
const HOST_WRAPS = [0, 1, 2, 3, 6];
const BASIC_WRAPS = [0, 1, 2];
const BORDER_WRAPS = [4, 5, 6, 7];
/** Of the filters between slices and between levels. Where the first is `None`, it follows those of x and y. */
const Blend = { None: 0, Nearest: 1, Linear: 2 } as const;
const OPAQUE_BLACK = 1;
const BORDER_COLOR_BYTES = 16;

function wrapsOf(shape: ImageShape): Name[] {
  return WRAPS.slice(0, shape.startsWith("cube") ? 0 : SHAPES[shape].axes);
}

export class SamplerFields implements DescribedSampler {
  private readonly b: Builder;

  constructor(
    private readonly fields: DescriptorFields,
    private readonly layout: Layouts["sampler"],
  ) {
    this.b = fields.b;
  }

  isBeyondHost(shape: ImageShape): Inst {
    const { b, fields } = this;
    const { state, host } = fields.cx;
    const { basicSampling } = host.profile;
    const isCube = shape.startsWith("cube");
    const reasons = [
      this.isSet("reduction"),
      this.hasCoarseWeights(),
      ...wrapsOf(shape).map((name) => b.not(this.isAmong(name, basicSampling ? BASIC_WRAPS : HOST_WRAPS))),
    ];
    if (isCube) reasons.push(b.not(this.isSeamless()));
    if (shape === "3d") reasons.push(this.slicesDiffer());
    if (basicSampling) reasons.push(this.isSet("lodBias"), this.isSet("secondBias"));
    if (state.borderColors !== undefined) reasons.push(this.reachesBorder(shape, BORDER_IN_TABLE));
    const countsTexels = this.countsTexels();
    if (countsTexels.op !== op.constant) reasons.push(countsTexels);
    return reasons.reduce((x, y) => b.or(x, y));
  }

  reachesOpaqueBlack(shape: ImageShape): Inst {
    return this.reachesBorder(shape, OPAQUE_BLACK);
  }

  gammas(): Case<Gamma | undefined>[] {
    const { b } = this;
    const skips = this.isSet("skipDegamma");
    const forces = b.and(this.isSet("degamma"), b.not(skips));
    const cases = [
      ["UNORM", skips],
      ["SRGB", forces],
      [undefined, b.not(b.or(skips, forces))],
    ] as const;
    return cases.filter(([, holds]) => !hasBits(holds, 0)).map(([value, holds]) => ({ value, holds: () => holds }));
  }

  checkAdjustment(): void {
    if (hasBits(this.isSet("adjusts"), 0)) return;
    throw unsupported(`the sampler at ${this.fields.chain} adjusts derivatives, in a way that is not documented`, {
      offset: this.b.offset,
      advice: "Clear bit 31 of its third word to sample without the adjustment.",
    });
  }

  countsTexels(): Inst {
    return this.isSet("unnormalized");
  }

  truncates(): Inst {
    return this.isSet("truncates");
  }

  hasCoarseWeights(): Inst {
    return this.isSet("coarseWeights");
  }

  isLinear(axis: number, minifies: Inst): Inst {
    const { b } = this;
    const isLinear = (name: Name) => withLiteral(b, op.ine, bitField(b, this.fixed(name), 0, 1), 0);
    const flat = hasBits(minifies, 0)
      ? isLinear("magFilter")
      : b.select(minifies, isLinear("minFilter"), isLinear("magFilter"));
    return axis < 2 ? flat : b.select(this.is("sliceFilter", Blend.None), flat, this.is("sliceFilter", Blend.Linear));
  }

  hasLevels(): Inst {
    return this.b.not(this.is("mipFilter", Blend.None));
  }

  blendsLevels(): Inst {
    return this.is("mipFilter", Blend.Linear);
  }

  lodRange(): { bias: Inst; least: Inst; most: Inst } {
    const { b } = this;
    const scaled = (value: Inst, one: number) => b.op(op.fmul, b.convert(op.stof, F32, value), b.f32(1 / one));
    const signed = (name: Name) => b.op(op.sbfe, this.read(name), b.u32(0), b.u32(this.layout[name][2]));
    const bias = scaled(b.select(this.isSet("adjusts"), b.u32(0), signed("lodBias")), LOD_ONE);
    const roundsFirst = b.and(this.is("mipFilter", Blend.Nearest), this.isSet("roundsBeforeClamp"));
    const clamp = (name: Name): Inst => {
      const lod = scaled(this.read(name), LOD_ONE);
      return b.select(roundsFirst, b.op(op.fmin, lod, b.op(op.fadd, b.op(op.floor, lod), b.f32(0.25))), lod);
    };
    return {
      bias: b.op(op.fadd, bias, scaled(signed("secondBias"), SECOND_BIAS_ONE)),
      least: clamp("minLod"),
      most: clamp("maxLod"),
    };
  }

  anisotropy(): Inst {
    const { b } = this;
    const isOn = withLiteral(b, op.uge, this.fixed("minFilter"), 2);
    if (hasBits(isOn, 0)) return b.f32(1);
    const ratio = b.op(op.shl, b.u32(1), withLiteral(b, op.umin, this.read("anisotropy"), 4));
    return b.select(isOn, b.convert(op.utof, F32, ratio), b.f32(1));
  }

  wrap(axis: number): Wrap {
    const { b } = this;
    const code = this.fixed(WRAPS[axis]!);
    const is = (edge: number) => withLiteral(b, op.ieq, withLiteral(b, op.lshr, code, 1), edge);
    const mirrors = withLiteral(b, op.ine, bitField(b, code, 0, 1), 0);
    return { mirrors, repeats: is(Edge.Repeat), border: is(Edge.Border), halfBorder: is(Edge.HalfBorder) };
  }

  isSeamless(): Inst {
    return this.b.not(this.isSet("facesApart"));
  }

  border(one: Inst): Inst[] {
    const { b, fields } = this;
    const kind = this.borderKind();
    const from = (least: number) => b.select(withLiteral(b, op.uge, kind, least), one, b.u32(0));
    const plain = [from(2), from(2), from(2), from(1)];
    const inTable = withLiteral(b, op.ieq, kind, BORDER_IN_TABLE);
    if (hasBits(inTable, 0)) return plain;
    // Some slots of a table are not samplers at all, so a table does not demand the colours.
    if (fields.inTable && fields.cx.state.borderColors === undefined) {
      assume(
        fields.cx.assumptions,
        AMD_ASSUMED.borderColors,
        "opaque white",
        "the table of border colours was not given",
      );
      return plain;
    }
    const [low, high] = ["low", "high"].map((half) => b.emit(op.hostWord, U32, [], `borderColors.${half}`));
    const index = b.select(this.isSet("adjusts"), this.read("adjustedBorderIndex"), this.read("borderIndex"));
    const address = b.op(
      op.iadd,
      b.pack64(low!, high!),
      b.pack64(withLiteral(b, op.imul, index, BORDER_COLOR_BYTES), b.u32(0)),
    );
    return b.ifElse(
      inTable,
      () => plain.map((_, word) => b.emit(op.scalarLoad, U32, [address], word)),
      () => plain,
    );
  }

  reduction(): Inst {
    return this.fixed("reduction");
  }

  comparison(): Inst {
    return this.fixed("compare");
  }

  private reachesBorder(shape: ImageShape, kind: number): Inst {
    const { b } = this;
    const adjusts = this.isSet("adjusts");
    const plain = this.isAmong("border", [kind]);
    const has = hasBits(adjusts, 0) ? plain : b.select(adjusts, this.isAmong("adjustedBorder", [kind]), plain);
    if (hasBits(has, 0)) return has;
    return b.and(
      has,
      wrapsOf(shape).reduce((any, name) => b.or(any, this.isAmong(name, BORDER_WRAPS)), b.bool(false)),
    );
  }

  private borderKind(): Inst {
    const adjusts = this.isSet("adjusts");
    return hasBits(adjusts, 0)
      ? this.fixed("border")
      : this.b.select(adjusts, this.fixed("adjustedBorder"), this.fixed("border"));
  }

  private slicesDiffer(): Inst {
    const { b } = this;
    if (hasBits(this.is("sliceFilter", Blend.None), 1)) return b.bool(false);
    const differs = (minifies: Inst) => b.op(op.xor, this.isLinear(0, minifies), this.isLinear(2, minifies));
    return b.or(differs(b.bool(false)), differs(b.bool(true)));
  }

  private read(name: Name): Inst {
    return this.fields.read(this.layout[name]);
  }

  private fixed(name: Name): Inst {
    return this.fields.fixed(name, this.layout[name]);
  }

  private is(name: Name, value: number): Inst {
    return withLiteral(this.b, op.ieq, this.fixed(name), value);
  }

  private isAmong(name: Name, values: readonly number[]): Inst {
    return this.fields.isAmong(name, this.layout[name], values);
  }

  private isSet(name: Name): Inst {
    return this.layout[name] === ABSENT ? this.b.bool(false) : this.b.not(this.isAmong(name, [0]));
  }
}
