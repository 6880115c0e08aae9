/**
 * Sampling in the shader, from single texels, as Vulkan's "Image Operations" chapter defines it. It serves for the
 * formats and the samplers that a host lacks. What the sampler fixes is constant here, so the other ways fold away.
 */
import type { Builder } from "../../ir/builder.js";
import { componentsOf } from "../../ir/guest.js";
import { hasBits } from "../../ir/identities/rule.js";
import type { Inst } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import { F32, U32 } from "../../ir/types.js";
import { times } from "../../support/lists.js";
import { bitField, withLiteral } from "../context.js";
import { coordinateCount, filterParts, fitted, type ImageAccess } from "./access.js";
import { sampledView } from "./conversion.js";
import { projectOntoCube } from "./cube.js";
import { type FilteredImage, type FilterSampler, Reduction } from "./described.js";
import { Footprint, onItsFace, type Place, sizeAt } from "./footprint.js";
import { SHAPES } from "./image-bindings.js";

/** In the order of a gather's result, from the first texel. */
const GATHERED = [
  [0, 1],
  [1, 1],
  [1, 0],
  [0, 0],
];
const FACES = 6;
/** Stands for a gradient of no length, whose logarithm a host need not have. */
const TINY = 2 ** -60;

/** By type of texel: what a mean, a minimum and a maximum start from, and the operations of the last two. */
const REDUCTIONS = {
  float: { starts: [0x8000_0000, 0x7f80_0000, 0xff80_0000], min: op.nmin, max: op.nmax },
  uint: { starts: [0, 0xffff_ffff, 0], min: op.umin, max: op.umax },
  sint: { starts: [0, 0x7fff_ffff, 0x8000_0000], min: op.smin, max: op.smax },
};

/** The level of detail before any bias, and the line along which an anisotropic filter takes its taps. */
interface Detail {
  lod: Inst;
  taps: Inst;
  along: Inst[];
}

export class Filter {
  private readonly access: ImageAccess;
  private readonly image: FilteredImage;
  private readonly sampler: FilterSampler;
  private readonly place: Place;
  /** The coordinates as the instruction gives them, without the layer. */
  private readonly given: Inst[];

  constructor(
    private readonly b: Builder,
    access: ImageAccess,
  ) {
    const { operands, shape, traits } = access;
    const isCube = shape.startsWith("cube");
    const { axes } = SHAPES[shape];
    this.access = isCube ? { ...access, shape: "2d-array" } : access;
    ({ image: this.image, sampler: this.sampler } = filterParts(b, access));
    const all = componentsOf(b, fitted(b, operands.coordinates!, coordinateCount(shape)));
    this.given = all.slice(0, axes);
    const [face, coordinates] = isCube ? onItsFace(b, this.given) : [undefined, this.given];
    const offsets = operands.offset && !isCube ? componentsOf(b, fitted(b, operands.offset, axes)) : [];
    let layer = all[axes] && b.op(op.roundEven, all[axes]);
    if (layer && isCube) {
      const last = b.op(op.fsub, sizeAt(b, this.access, b.u32(0))[2]!, b.f32(FACES));
      layer = b.op(op.nclamp, b.op(op.fmul, layer, b.f32(FACES)), b.f32(0), last);
    }
    const countsTexels = isCube || traits.unnormalized ? b.bool(!isCube) : this.sampler.countsTexels();
    this.place = { coordinates, countsTexels, face, layer, offsets: offsets.map((by) => b.convert(op.stof, F32, by)) };
  }

  sample(): Inst[] {
    const { b, sampler, place } = this;
    const { taps, along, ...detail } = this.detail();
    const lod = this.clampedLod(detail.lod);
    const minifies = b.op(op.fogt, lod, b.f32(0));
    const depth = this.depth(lod);
    // Integers have no mean.
    const mayBlend = b.or(
      b.bool(this.texelType === "float"),
      withLiteral(b, op.ine, sampler.reduction(), Reduction.Mean),
    );
    const blends = b.and(sampler.blendsLevels(), mayBlend);
    const first = b.select(blends, b.op(op.floor, depth), nearest(b, depth));
    const fraction = b.select(blends, b.op(op.fsub, depth, first), b.f32(0));
    const levels = b.select(b.and(blends, b.op(op.fogt, fraction, b.f32(0))), b.f32(2), b.f32(1));
    const linear = place.coordinates.map((_, axis) => b.and(sampler.isLinear(axis, minifies), mayBlend));

    const start = this.byReduction(REDUCTIONS[this.texelType].starts.map((bits) => b.u32(bits)));
    return repeat(b, levels, [start, start, start, start], (next, outer) => {
      const level = b.convert(op.ftou, U32, b.op(op.fadd, first, next));
      const share = b.select(b.op(op.fogt, next, b.f32(0)), fraction, b.op(op.fsub, b.f32(1), fraction));
      return repeat(b, taps, outer, (tap, sums) => {
        const step = b.op(op.fsub, b.op(op.fdiv, b.op(op.fadd, tap, b.f32(0.5)), taps), b.f32(0.5));
        const moved = (at: Inst, axis: number) =>
          along[axis] ? b.op(op.fadd, at, b.op(op.fmul, step, along[axis])) : at;
        const footprint = new Footprint(b, this.access, { ...place, coordinates: place.coordinates.map(moved) }, level);
        return this.addCorners(footprint, linear, b.op(op.fdiv, share, taps), sums);
      });
    });
  }

  /** From a level that the image keeps lookups off, it gives zeros. */
  gather(): Inst[] {
    const { b, access } = this;
    const depth = b.op(op.nclamp, this.clampedLod(this.detail().lod), b.f32(0), this.lastLevel());
    const hasLevels = access.cx.rules.images?.gathersAtLevels ? this.sampler.hasLevels() : b.bool(false);
    const level = nearest(b, b.select(hasLevels, depth, b.f32(0)));
    const footprint = new Footprint(b, access, this.place, b.convert(op.ftou, U32, level));
    const spans = [0, 1].map((axis) => footprint.span(axis, b.bool(true)));
    const isKeptOff = b.op(op.folt, level, b.op(op.floor, this.leastLevel()));
    const channel = access.operands.compare ? 0 : (access.traits.channel ?? 0);
    return GATHERED.map((steps) =>
      b.select(isKeptOff, b.u32(0), this.compared(footprint.texel(spans, steps))[channel]!),
    );
  }

  /** The level that a lookup reads, and its level of detail before any clamp. */
  queriedLods(): Inst[] {
    const { b } = this;
    const { lod } = this.detail();
    const depth = this.depth(this.clampedLod(lod));
    return [
      b.select(this.sampler.blendsLevels(), depth, nearest(b, depth)),
      b.op(op.fadd, lod, this.sampler.lodRange().bias),
    ];
  }

  private get texelType(): keyof typeof REDUCTIONS {
    return this.access.operands.compare ? "float" : this.access.use.kind.texelType;
  }

  private addCorners(footprint: Footprint, linear: Inst[], share: Inst, sums: Inst[]): Inst[] {
    const { b } = this;
    const spans = linear.map((isLinear, axis) => footprint.span(axis, isLinear));
    const corners = times(2 ** spans.length, (corner) => spans.map((_, axis) => (corner >> axis) & 1));
    return corners
      .filter((steps) => steps.every((step, axis) => step === 0 || !hasBits(linear[axis]!, 0)))
      .reduce((earlier, steps) => {
        const weights = spans.map(({ weight }, axis) => (steps[axis] ? weight : b.op(op.fsub, b.f32(1), weight)));
        const weight = weights.reduce((product, factor) => b.op(op.fmul, product, factor), share);
        const texel = this.compared(footprint.texel(spans, steps));
        const counts = b.op(op.fogt, weight, b.f32(0));
        return earlier.map((sum, index) => b.select(counts, this.reduced(sum, texel[index]!, weight), sum));
      }, sums);
  }

  private reduced(sum: Inst, word: Inst, weight: Inst): Inst {
    const { b, texelType } = this;
    const { min, max } = REDUCTIONS[texelType];
    const [x, y] = [sum, word].map((value) => (texelType === "float" ? b.bitcast(F32, value) : value)) as [Inst, Inst];
    const mean = texelType === "float" ? b.op(op.fadd, x, b.op(op.fmul, y, weight)) : y;
    return b.bitcast(U32, this.byReduction([mean, b.op(min, x, y), b.op(max, x, y)]));
  }

  private byReduction([mean, least, greatest]: Inst[]): Inst {
    const { b } = this;
    const is = (reduction: number) => withLiteral(b, op.ieq, this.sampler.reduction(), reduction);
    return b.select(is(Reduction.Min), least!, b.select(is(Reduction.Max), greatest!, mean!));
  }

  private compared(texel: Inst[]): Inst[] {
    const { b, access } = this;
    const { compare } = access.operands;
    if (!compare) return texel;
    const reference = b.select(
      this.image.clampsReference(false),
      b.op(op.nclamp, compare, b.f32(0), b.f32(1)),
      compare,
    );
    const depth = texel[Math.max(0, access.use.kind.comparisonSwizzle?.search(/[rgba]/) ?? 0)]!;
    const passes = [op.folt, op.foeq, op.fogt].map((relation, bit) =>
      b.and(
        withLiteral(b, op.ine, bitField(b, this.sampler.comparison(), bit, 1), 0),
        b.op(relation, reference, b.bitcast(F32, depth)),
      ),
    );
    const passed = b.select(
      passes.reduce((x, y) => b.or(x, y)),
      b.f32(1),
      b.f32(0),
    );
    return [passed, passed, passed, b.f32(1)].map((value) => b.bitcast(U32, value));
  }

  private clampedLod(lod: Inst): Inst {
    const { b } = this;
    const { bias, minLod } = this.access.operands;
    const range = this.sampler.lodRange();
    const biased = b.op(op.fadd, bias ? b.op(op.fadd, lod, bias) : lod, range.bias);
    return b.op(op.nmin, b.op(op.nmax, minLod ? b.op(op.nmax, biased, minLod) : biased, range.least), range.most);
  }

  /** A level, or a place between two. */
  private depth(lod: Inst): Inst {
    const { b } = this;
    const wanted = b.select(this.sampler.hasLevels(), lod, b.f32(0));
    return b.op(op.nmin, b.op(op.nmax, wanted, this.leastLevel()), this.lastLevel());
  }

  private leastLevel(): Inst {
    const { b } = this;
    const { image } = this;
    return b.select(image.hasMinLod(), b.op(op.fmax, image.minLod(), b.f32(0)), b.f32(0));
  }

  private lastLevel(): Inst {
    const { b, access } = this;
    const levels = b.emit(op.imageLevels, U32, [
      access.bindings.image(b, access.operands.image, sampledView(access, false)),
    ]);
    return b.convert(op.utof, F32, withLiteral(b, op.isub, withLiteral(b, op.umax, levels, 1), 1));
  }

  private detail(): Detail {
    const { b, access, place } = this;
    const gradients = access.operands.lod ? undefined : this.gradients();
    if (!gradients) return { lod: access.operands.lod ?? b.f32(0), taps: b.f32(1), along: [] };
    const size = sizeAt(b, access, b.u32(0));
    const [x, y] = gradients.map((gradient) => {
      const texels = gradient.map((part, axis) => b.select(place.countsTexels, part, b.op(op.fmul, part, size[axis]!)));
      return b.op(
        op.sqrt,
        texels.reduce((sum, part) => b.op(op.fadd, sum, b.op(op.fmul, part, part)), b.f32(TINY)),
      );
    }) as [Inst, Inst];
    const longer = b.op(op.nmax, x, y);
    const most = this.sampler.anisotropy();
    if (most === b.f32(1)) return { lod: b.op(op.log2, longer), taps: most, along: [] };
    const ratio = b.op(op.nclamp, b.op(op.nmin, b.op(op.fdiv, longer, b.op(op.nmin, x, y)), longer), b.f32(1), most);
    const along = gradients[0]!.map((part, axis) => b.select(b.op(op.fogt, x, y), part, gradients[1]![axis]!));
    return { lod: b.op(op.log2, b.op(op.fdiv, longer, ratio)), taps: b.op(op.ceil, ratio), along };
  }

  /** Of the place's coordinates, along x and along y. */
  private gradients(): Inst[][] | undefined {
    const { b, given, place } = this;
    const { operands, cx } = this.access;
    if (!operands.gradientX && cx.stage !== "fragment") return undefined;
    const gradients = operands.gradientX
      ? [operands.gradientX, operands.gradientY!].map((gradient) => componentsOf(b, fitted(b, gradient, given.length)))
      : [op.dPdxCoarse, op.dPdyCoarse].map((derivative) => given.map((part) => b.op(derivative, part)));
    if (!place.face) return gradients;
    // The quotient rule, for s / (2 |major|).
    const major = projectOntoCube(b, given).major();
    return gradients.map((gradient) => {
      const moved = projectOntoCube(b, given, gradient);
      const growth = b.op(op.fdiv, moved.major(), major);
      return [moved.s(), moved.t()].map((across, axis) => {
        const direct = b.op(op.fdiv, across, b.op(op.fmul, b.op(op.fabs, major), b.f32(2)));
        return b.op(op.fsub, direct, b.op(op.fmul, b.op(op.fsub, place.coordinates[axis]!, b.f32(0.5)), growth));
      });
    });
  }
}

function nearest(b: Builder, depth: Inst): Inst {
  return b.op(op.floor, b.op(op.fadd, depth, b.f32(0.5)));
}

/** Runs `body` for the floats from 0 up to a count of at least 1. */
function repeat(b: Builder, count: Inst, initial: Inst[], body: (turn: Inst, values: Inst[]) => Inst[]): Inst[] {
  if (count === b.f32(1)) return body(b.f32(0), initial);
  const [, ...last] = b.doWhile([b.f32(0), ...initial], ([turn, ...values]) => {
    const results = body(turn!, values);
    const next = b.op(op.fadd, turn!, b.f32(1));
    return { values: [next, ...results], again: b.op(op.folt, next, count) };
  });
  return last;
}
