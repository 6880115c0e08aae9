/**
 * Sampling, gathers and level-of-detail queries. They change nothing, so they run whatever their predicate says,
 * which also keeps their derivatives defined.
 */

import { ASSUMED, assume } from "../../host/assumptions.js";
import type { Builder } from "../../ir/builder.js";
import { componentsOf, vectorOf } from "../../ir/guest.js";
import { hasBits } from "../../ir/identities/rule.js";
import type { Inst } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import { F32, I32, type ImageType, sampledImageType, U32, type VectorType, vectorType } from "../../ir/types.js";
import { unsupported } from "../../support/errors.js";
import { withFields } from "../../support/lists.js";
import { bitField, withLiteral } from "../context.js";
import { IDENTITY_SELECTS, oneIn, selectChannels } from "../texels.js";
import { coordinateCount, type Extras, emitAccess, fitted, type ImageAccess, imageExtent, wordsOf } from "./access.js";
import { sampledView, swizzled, swizzlesInShader } from "./conversion.js";
import { Filter } from "./filtering.js";
import { guestSize, SUBTEXELS } from "./footprint.js";
import { inheritNonUniform, SHAPES, TEXEL_SCALARS } from "./image-bindings.js";

/** The constant offsets that every Vulkan host takes. */
const OFFSETS = { least: -8, most: 7 } as const;
/**
 * Dividing by the size may put a texel's very edge into its neighbour. A sampler that rounds does so to the nearest
 * of its places in a texel; one that truncates is moved by no more than the division's error.
 */
const EDGE_NUDGE = 0.5 / SUBTEXELS;
const DIVISION_ERROR = 2 ** -22;

class Lookup {
  readonly image: Inst;
  readonly axes: number;
  coordinates: Inst[];
  gradients: Inst[] | undefined;
  /** Undefined where the level comes from derivatives or gradients. */
  lod: Inst | undefined;

  constructor(
    private readonly b: Builder,
    private readonly access: ImageAccess,
  ) {
    const { operands, shape, bindings, cx } = access;
    this.image = bindings.image(b, operands.image, sampledView(access, operands.compare !== undefined));
    this.axes = SHAPES[shape].axes;
    this.coordinates = componentsOf(b, fitted(b, operands.coordinates!, coordinateCount(shape)));
    this.gradients =
      operands.gradientX && [operands.gradientX, operands.gradientY!].map((gradient) => fitted(b, gradient, this.axes));
    const hasQuads = cx.stage === "fragment";
    this.lod = operands.lod ?? (hasQuads || this.gradients ? undefined : (operands.bias ?? b.f32(0)));
    if (this.countsTexels) this.normalize();
  }

  /** A sampled image must be made in the block that uses it. */
  combined(): Inst {
    const { b, image } = this;
    const { bindings, operands, sampler: described } = this.access;
    const isInteger = described !== undefined && (image.type as ImageType).texel !== F32;
    const sampler = bindings.sampler(b, operands.sampler!, operands.compare !== undefined, isInteger);
    return inheritNonUniform(
      b.emit(op.sampledImage, sampledImageType(image.type as ImageType), [image, sampler]),
      image,
      sampler,
    );
  }

  queriedLods(): Inst[] {
    const { b } = this;
    const coordinates = vectorOf(b, this.coordinates.slice(0, this.axes));
    return componentsOf(b, b.emit(op.imageLod, vectorType(F32, 2), [this.combined(), coordinates]));
  }

  /** The level of detail that the sampler will choose, before its own bias and clamps. */
  levelOfDetail(): Inst {
    const { b, gradients } = this;
    const { bias, minLod } = this.access.operands;
    const lod =
      this.lod ?? (gradients ? this.lodOf(gradients) : b.op(op.fadd, this.queriedLods()[1]!, bias ?? b.f32(0)));
    return minLod ? b.op(op.nmax, lod, minLod) : lod;
  }

  nearestLevel(): Inst {
    const { b } = this;
    const lod = b.op(op.nmax, this.levelOfDetail(), b.f32(0));
    const last = b.convert(op.utof, F32, withLiteral(b, op.isub, b.emit(op.imageLevels, U32, [this.image]), 1));
    return b.convert(op.ftou, U32, b.op(op.fmin, b.op(op.floor, b.op(op.fadd, lod, b.f32(0.5))), last));
  }

  /** The offset of each axis, in texels. */
  offsets(): Inst[] {
    return offsetsOf(this.b, this.access);
  }

  /** Vulkan takes any offset on a gather, but only small constants elsewhere. Without a sampler's words, others move the coordinates. */
  offset(isGather: boolean): Extras {
    const { b } = this;
    const parts = this.offsets();
    if (parts.every((part) => hasBits(part, 0))) return {};
    if (parts.every(isSmall)) return { ConstOffset: [this.constant(parts.map((part) => Number(part.data) | 0))] };
    const signed = parts.map((part) => b.bitcast(I32, part));
    if (isGather) return { Offset: [vectorOf(b, signed)] };
    const reason = "an offset varies, and the sampler was not given";
    assume(this.access.cx.assumptions, ASSUMED.offsetLevel, "the nearest level", reason);
    const size = this.size(this.nearestLevel());
    const moves = parts.map((part, axis) => b.op(op.fdiv, b.convert(op.stof, F32, part), size[axis]!));
    this.coordinates = this.coordinates.map((part, axis) => (moves[axis] ? b.op(op.fadd, part, moves[axis]) : part));
    return {};
  }

  size(level: Inst): Inst[] {
    return imageExtent(this.b, this.access, this.image, level).map((extent) => this.b.convert(op.utof, F32, extent));
  }

  private constant(values: number[]): Inst {
    const { b, access } = this;
    if (values.length === 1) return b.int(I32, values[0]!);
    const bits = values.map((value) => value >>> 0);
    return b.fn.global(access.cx.module.addConstant(vectorType(I32, bits.length), bits));
  }

  /** By the longer of the two gradients, measured in texels. */
  private lodOf(gradients: Inst[]): Inst {
    const { b } = this;
    const size = this.size(b.u32(0));
    const [x, y] = gradients.map((gradient) => {
      const texels = componentsOf(b, gradient).map((part, axis) => b.op(op.fmul, part, size[axis] ?? size[0]!));
      return texels.reduce((sum, part) => b.op(op.fadd, sum, b.op(op.fmul, part, part)), b.f32(Number.EPSILON));
    });
    return b.op(op.fmul, b.op(op.log2, b.op(op.fmax, x!, y!)), b.f32(0.5));
  }

  /** Where only some of a table's samplers count texels, those do not come here. */
  private get countsTexels(): boolean {
    const { traits, use, shape, sampler } = this.access;
    if (shape.startsWith("cube")) return false;
    return Boolean(traits.unnormalized || use.kind.unnormalized || (sampler && hasBits(sampler.countsTexels(), 1)));
  }

  /** Vulkan's unnormalized samplers allow too little, and WebGPU has none. */
  private normalize(): void {
    const { b } = this;
    const size = guestSize(b, this.access, this.image);
    const { sampler } = this.access;
    const isLinear = sampler?.isLinear(0, b.bool(false)) ?? b.bool(false);
    const truncates = sampler && !hasBits(isLinear, 1) ? sampler.truncates() : b.bool(false);
    const nudge = (part: Inst) =>
      b.select(truncates, b.op(op.fmul, b.op(op.fabs, part), b.f32(DIVISION_ERROR)), b.f32(EDGE_NUDGE));
    const scaled = (parts: Inst[]) =>
      parts.map((part, axis) => (axis < this.axes ? b.op(op.fdiv, part, size[axis]!) : part));
    const nudged = (part: Inst, axis: number) =>
      axis >= this.axes ? part : b.select(isLinear, part, b.op(op.fadd, part, nudge(part)));
    this.coordinates = scaled(this.coordinates.map(nudged));
    this.gradients = this.gradients?.map((gradient) => vectorOf(b, scaled(componentsOf(b, gradient))));
  }
}

function offsetsOf(b: Builder, { operands: { offset }, shape }: Pick<ImageAccess, "operands" | "shape">): Inst[] {
  return offset && !shape.startsWith("cube") ? componentsOf(b, fitted(b, offset, SHAPES[shape].axes)) : [];
}

/** Whether Vulkan's sampling takes the offsets. */
export function hostOffsets(b: Builder, access: Pick<ImageAccess, "operands" | "shape">): boolean {
  return offsetsOf(b, access).every(isSmall);
}

function isSmall(offset: Inst): boolean {
  return (
    offset.op === op.constant && (Number(offset.data) | 0) >= OFFSETS.least && (Number(offset.data) | 0) <= OFFSETS.most
  );
}

/** Builds a lookup in the shader where the instruction, the image or the sampler is beyond the host. */
function lookUp(
  b: Builder,
  access: ImageAccess,
  beyondHost: boolean,
  inShader: (filter: Filter) => Inst[],
  byHost: () => Inst[],
): Inst[] {
  const { image, sampler, use, shape, operands, traits } = access;
  if (!image || !sampler) return use.kind.converted ? inShader(new Filter(b, access)) : byHost();
  if (traits.adjusted) sampler.checkAdjustment();
  const lacksFormat =
    use.kind.converted !== undefined || (operands.compare !== undefined && use.kind.incomparable === true);
  const condition =
    beyondHost || lacksFormat
      ? b.bool(true)
      : b.or(b.or(image.hasMinLod(), sampler.isBeyondHost(shape)), movesBlack(b, access));
  return b.ifElse(condition, () => inShader(new Filter(b, access)), byHost);
}

/** Vulkan does not say whether a view's swizzle applies to an opaque black border, so it must make no difference. */
function movesBlack(b: Builder, { image, sampler, shape, use, operands }: ImageAccess): Inst {
  const reached = operands.compare ? b.bool(false) : sampler!.reachesOpaqueBlack(shape);
  if (hasBits(reached, 0)) return reached;
  const black = [b.u32(0), b.u32(0), b.u32(0), oneIn(b, use.kind.texelType)];
  const moves = [black, image!.orderBorder(black)]
    .flatMap((color) => selectChannels(b, use.kind.texelType, color, image!.selects()))
    .map((word, index) => b.op(op.ine, word, black[index & 3]!));
  return b.and(
    reached,
    moves.reduce((x, y) => b.or(x, y)),
  );
}

function referenceOf(b: Builder, { operands: { compare }, image }: ImageAccess): Inst | undefined {
  if (!compare || !image) return compare;
  return b.select(image.clampsReference(true), b.op(op.nclamp, compare, b.f32(0), b.f32(1)), compare);
}

export function sample(b: Builder, access: ImageAccess): Inst[] {
  if (access.use.kind.filter) {
    const texel = new Filter(b, access).sample();
    return access.operands.compare ? spread(b, access, texel[0]!) : texel;
  }
  const lacksClamp = access.operands.minLod !== undefined && !access.cx.host.profile.features.shaderResourceMinLod;
  const beyondHost = lacksClamp || !hostOffsets(b, access);
  return lookUp(
    b,
    access,
    beyondHost,
    (filter) => filter.sample(),
    () => sampleByHost(b, access),
  );
}

function sampleByHost(b: Builder, access: ImageAccess): Inst[] {
  const { bias, minLod } = access.operands;
  const compare = referenceOf(b, access);
  const lookup = new Lookup(b, access);
  const { gradients } = lookup;
  const hostClamps = !minLod || access.cx.host.profile.features.shaderResourceMinLod;
  const level: Extras =
    lookup.lod || !hostClamps
      ? { Lod: [lookup.levelOfDetail()] }
      : { Grad: gradients, Bias: bias && !gradients ? [bias] : undefined, MinLod: minLod && [minLod] };
  const extras = access.operands.offset ? withFields(level, lookup.offset(false)) : level;
  const explicit = level.Lod !== undefined || gradients !== undefined;
  const args = [lookup.combined(), vectorOf(b, lookup.coordinates)];
  if (!compare) {
    const texel = emitAccess(b, explicit ? op.sampleLod : op.sample, texelVector(access), args, extras);
    return swizzled(b, access, wordsOf(b, texel));
  }
  const passed = emitAccess(b, explicit ? op.sampleCompareLod : op.sampleCompare, F32, [...args, compare], extras);
  return spread(b, access, passed);
}

/** The components that show the result of a comparison. */
function spread(b: Builder, { use }: ImageAccess, passed: Inst): Inst[] {
  const swizzle = [...(use.kind.comparisonSwizzle ?? "rrr1")];
  return swizzle.map((source) => b.bitcast(U32, source === "0" || source === "1" ? b.f32(Number(source)) : passed));
}

/** Vulkan gathers from the first level only. */
export function gather(b: Builder, access: ImageAccess): Inst[] {
  const { shape, operands, cx } = access;
  if (SHAPES[shape].axes !== 2 && !shape.startsWith("cube")) {
    throw unsupported("a gather needs a 2D image or a cube", { offset: b.offset, advice: "Check the dump." });
  }
  const lod = operands.lod ?? (cx.stage === "fragment" ? undefined : (operands.bias ?? b.f32(0)));
  const hasLevel = cx.rules.images?.gathersAtLevels === true && (lod !== b.f32(0) || operands.minLod !== undefined);
  return lookUp(
    b,
    access,
    hasLevel || !keepsChannel(b, access),
    (filter) => filter.gather(),
    () => gatherByHost(b, access),
  );
}

/** Whether the host's view has the channel that a gather asks for in its place. */
function keepsChannel(b: Builder, access: ImageAccess): boolean {
  if (!swizzlesInShader(access)) return true;
  const select = (selects: Inst) => bitField(b, selects, 3 * (access.traits.channel ?? 0), 3);
  return select(access.image!.selects()) === select(b.u32(IDENTITY_SELECTS));
}

function gatherByHost(b: Builder, access: ImageAccess): Inst[] {
  const compare = referenceOf(b, access);
  const lookup = new Lookup(b, access);
  const extras = lookup.offset(true);
  const args = [lookup.combined(), vectorOf(b, lookup.coordinates), compare ?? b.u32(access.traits.channel ?? 0)];
  const [opcode, type] = compare ? [op.gatherCompare, vectorType(F32, 4)] : [op.gather, texelVector(access)];
  return wordsOf(b, emitAccess(b, opcode, type, args, extras));
}

export function queryLod(b: Builder, access: ImageAccess): Inst[] {
  if (access.cx.stage !== "fragment") return [];
  const lods = lookUp(
    b,
    access,
    false,
    (filter) => filter.queriedLods(),
    () => new Lookup(b, access).queriedLods(),
  );
  return lods.map((lod) => b.bitcast(U32, lod));
}

function texelVector({ use }: ImageAccess): VectorType {
  return vectorType(TEXEL_SCALARS[use.kind.texelType], 4);
}
