/** The texels that a lookup in the shader reads from one level: where they lie, how they wrap, and what they hold. */

import type { Builder } from "../../ir/builder.js";
import { vectorOf } from "../../ir/guest.js";
import { hasBits } from "../../ir/identities/rule.js";
import type { Inst } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import { F32, U32, vectorType } from "../../ir/types.js";
import { oneIn, selectChannels } from "../texels.js";
import { emitAccess, filterParts, type ImageAccess, imageExtent, wordsOf } from "./access.js";
import { converted, inView, sampledView } from "./conversion.js";
import { onFace, projectOntoCube } from "./cube.js";
import type { FilteredImage, FilterSampler } from "./described.js";
import { SHAPES, TEXEL_SCALARS } from "./image-bindings.js";
import { guestExtent } from "./scaling.js";

/** Samplers resolve this many places in a texel. */
export const SUBTEXELS = 256;

/** Where a lookup is, whatever the level. All are floats. */
export interface Place {
  /** From 0 to 1 across the image, or counting the texels of its first level. */
  coordinates: Inst[];
  countsTexels: Inst;
  offsets: Inst[];
  layer: Inst | undefined;
  face: Inst | undefined;
}

/** The first of two texels along an axis, and the weight of the second. */
export interface Span {
  first: Inst;
  weight: Inst;
  linear: Inst;
}

export class Footprint {
  private readonly image: FilteredImage;
  private readonly sampler: FilterSampler;
  private readonly size: Inst[];

  /** To the `access`, a cube is the array of its faces. */
  constructor(
    private readonly b: Builder,
    private readonly access: ImageAccess,
    private readonly place: Place,
    private readonly level: Inst,
  ) {
    ({ image: this.image, sampler: this.sampler } = filterParts(b, access));
    this.size = sizeAt(b, access, level);
  }

  span(axis: number, linear: Inst): Span {
    const { b, place, sampler } = this;
    const size = this.size[axis]!;
    const shrunk = () => b.op(op.fdiv, size, guestSize(b, this.access)[axis]!);
    const scale = hasBits(place.countsTexels, 0) ? size : b.select(place.countsTexels, shrunk(), size);
    let at = b.op(op.fmul, place.coordinates[axis]!, scale);
    if (place.offsets[axis]) at = b.op(op.fadd, at, place.offsets[axis]);
    const { mirrors, halfBorder } = sampler.wrap(axis);
    at = b.select(halfBorder, b.op(op.nclamp, at, b.select(mirrors, b.op(op.fneg, size), b.f32(0)), size), at);

    const rounded = b.op(op.fmul, b.op(op.roundEven, b.op(op.fmul, at, b.f32(SUBTEXELS))), b.f32(1 / SUBTEXELS));
    const nearest = hasBits(linear, 1) ? at : b.select(sampler.truncates(), at, rounded);
    const start = b.select(linear, b.op(op.fsub, rounded, b.f32(0.5)), nearest);
    const first = b.op(op.floor, start);
    const fraction = b.op(op.fsub, start, first);
    const coarse = b.select(b.op(op.folt, fraction, b.f32(0.5)), b.f32(0), b.f32(0.5));
    return {
      first,
      weight: b.select(linear, b.select(sampler.hasCoarseWeights(), coarse, fraction), b.f32(0)),
      linear,
    };
  }

  /** The four words of the texel that lies `steps` past the spans' first. */
  texel(spans: readonly Span[], steps: readonly number[]): Inst[] {
    const { b, access, place, size } = this;
    const wanted = spans.map(({ first }, axis) => (steps[axis] ? b.op(op.fadd, first, b.f32(1)) : first));
    const wrapped = wanted.map((at, axis) => this.wrap(at, axis, spans[axis]!.linear));
    let position = wrapped.map(([at]) => at);
    let inBorder = wrapped.reduce((any, [, outside]) => b.or(any, outside), b.bool(false));
    let { layer } = place;
    if (place.face) {
      const seamless = this.sampler.isSeamless();
      const onThisFace = wanted.map((at, axis) => b.select(spans[axis]!.linear, at, this.clamped(at, axis)));
      const [face, ...across] = this.acrossEdge(place.face, onThisFace);
      position = position.map((at, axis) => b.select(seamless, across[axis]!, at));
      inBorder = b.and(inBorder, b.not(seamless));
      layer = b.op(op.fadd, layer ?? b.f32(0), b.select(seamless, face!, place.face));
    }
    const whole = [...position, ...(layer ? [layer] : [])];
    const coordinates = whole.map((at, axis) => b.convert(op.ftou, U32, size[axis] ? this.clamped(at, axis) : at));
    const view = sampledView(access, false);
    const image = access.bindings.image(b, access.operands.image, view);
    const type = vectorType(TEXEL_SCALARS[view.texelType], 4);
    const args = [image, vectorOf(b, inView(b, access, coordinates))];
    const words = converted(
      b,
      access,
      wordsOf(b, emitAccess(b, op.fetch, type, args, { Lod: [this.level] })),
      coordinates[0]!,
    );
    if (hasBits(inBorder, 0)) return words;
    const border = this.border();
    return words.map((word, index) => b.select(inBorder, border[index]!, word));
  }

  private border(): Inst[] {
    const { b, access } = this;
    const { texelType } = access.use.kind;
    const color = this.image.orderBorder(this.sampler.border(oneIn(b, texelType)));
    return selectChannels(b, texelType, color, this.image.selects());
  }

  private clamped(at: Inst, axis: number): Inst {
    const { b } = this;
    return b.op(op.nclamp, at, b.f32(0), b.op(op.fsub, this.size[axis]!, b.f32(1)));
  }

  /** Leaves the clamp to the edge to the caller. Whole numbers are kept as floats, whose remainders are not negative. */
  private wrap(wanted: Inst, axis: number, linear: Inst): [at: Inst, inBorder: Inst] {
    const { b } = this;
    const size = this.size[axis]!;
    const { mirrors, repeats, border, halfBorder } = this.sampler.wrap(axis);
    const period = b.select(mirrors, b.op(op.fadd, size, size), size);
    const periods = b.op(op.floor, b.op(op.fdiv, b.op(op.fadd, wanted, b.f32(0.5)), period));
    const within = b.op(op.fsub, wanted, b.op(op.fmul, periods, period));
    const reflected = (at: Inst, about: Inst): Inst => b.op(op.fsub, b.op(op.fsub, about, b.f32(1)), at);
    const repeated = b.select(mirrors, b.op(op.fmin, within, reflected(within, period)), within);
    const once = b.select(mirrors, b.op(op.fmax, wanted, reflected(wanted, b.f32(0))), wanted);
    const outside = b.or(b.op(op.folt, once, b.f32(0)), b.op(op.foge, once, size));
    return [b.select(repeats, repeated, once), b.and(b.or(border, b.and(halfBorder, linear)), outside)];
  }

  /** The face and the texel that a position stands for, which may lie just past an edge. */
  private acrossEdge(face: Inst, position: Inst[]): Inst[] {
    const { b } = this;
    const size = this.size[0]!;
    const centered = position.map((at) =>
      b.op(op.fsub, b.op(op.fdiv, b.op(op.fadd, at, b.f32(0.5)), size), b.f32(0.5)),
    );
    const [next, coordinates] = onItsFace(b, onFace(b, face, centered, 0.5));
    return [next, ...coordinates.map((at) => b.op(op.floor, b.op(op.fmul, at, size)))];
  }
}

/** The face that a direction meets, and where, from 0 to 1. */
export function onItsFace(b: Builder, direction: readonly Inst[]): [face: Inst, coordinates: Inst[]] {
  const { face, s, t, major } = projectOntoCube(b, direction);
  const width = b.op(op.fmul, b.op(op.fabs, major()), b.f32(2));
  return [face(), [s(), t()].map((across) => b.op(op.fadd, b.op(op.fdiv, across, width), b.f32(0.5)))];
}

/** As floats, with the layers last. It asks for the first level only, since lavapipe answers all lanes for one. */
export function sizeAt(b: Builder, access: ImageAccess, level: Inst): Inst[] {
  const image = sampledImage(b, access);
  const shrunk = (extent: Inst, axis: number) =>
    axis < SHAPES[access.shape].axes ? b.op(op.umax, b.op(op.lshr, extent, level), b.u32(1)) : extent;
  return imageExtent(b, access, image, b.u32(0)).map((extent, axis) => b.convert(op.utof, F32, shrunk(extent, axis)));
}

/** What coordinates that count texels are measured against. */
export function guestSize(b: Builder, access: ImageAccess, image = sampledImage(b, access)): Inst[] {
  return guestExtent(b, access, imageExtent(b, access, image, b.u32(0))).map((size) => b.convert(op.utof, F32, size));
}

function sampledImage(b: Builder, access: ImageAccess): Inst {
  return access.bindings.image(b, access.operands.image, sampledView(access, false));
}
