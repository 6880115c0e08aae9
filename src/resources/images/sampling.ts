/**
 * Sampling, gathers and level-of-detail queries. They change nothing, so they run whatever their predicate says,
 * which also keeps their derivatives defined.
 */

import type { Builder } from "../../ir/builder.js";
import { componentsOf, vectorOf } from "../../ir/guest.js";
import type { Inst } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import { F32, I32, type ImageType, sampledImageType, U32, type VectorType, vectorType } from "../../ir/types.js";
import { unsupported } from "../../support/errors.js";
import { withLiteral } from "../context.js";
import { coordinateCount, type Extras, emitAccess, fitted, type ImageAccess, imageExtent, wordsOf } from "./access.js";
import { inheritNonUniform, SHAPES, TEXEL_SCALARS } from "./image-bindings.js";

/** The constant offsets that every Vulkan host takes. */
const OFFSETS = { least: -8, most: 7 } as const;
/**
 * Dividing by the size may put a texel's very edge into its neighbour. Samplers resolve 1/256 of a texel, so a nudge
 * of less than that changes nothing else.
 */
const EDGE_NUDGE = 1 / 512;
/** In the order of a gather's result, from the corner of the first texel. */
const GATHERED_CENTERS = [
  [0.5, 1.5],
  [1.5, 1.5],
  [1.5, 0.5],
  [0.5, 0.5],
];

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
    const { operands, shape, use, bindings, cx } = access;
    const depth = operands.compare !== undefined;
    this.image = bindings.image(b, operands.image, { shape, texelType: depth ? "float" : use.kind.texelType, depth });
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
    const { bindings, operands } = this.access;
    const sampler = bindings.sampler(b, operands.sampler!, operands.compare !== undefined);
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
    const { b, access } = this;
    const { offset } = access.operands;
    return offset && !access.shape.startsWith("cube") ? componentsOf(b, fitted(b, offset, this.axes)) : [];
  }

  /** Vulkan takes any offset on a gather, but only small constants elsewhere; others move the coordinates. */
  offset(isGather: boolean): Extras {
    const { b } = this;
    const parts = this.offsets();
    const values = parts.map((part) => (part.op === op.constant ? Number(part.data) | 0 : Number.NaN));
    if (values.every((value) => value === 0)) return {};
    if (values.every((value) => value >= OFFSETS.least && value <= OFFSETS.most)) {
      return { ConstOffset: [this.constant(values)] };
    }
    const signed = parts.map((part) => b.bitcast(I32, part));
    if (isGather) return { Offset: [vectorOf(b, signed)] };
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

  private sampler(question: "samplerCountsTexels" | "samplerIsLinear"): boolean {
    const { cx, bindings, operands } = this.access;
    return cx.rules.images?.[question]?.(cx, bindings.wordsOf(operands.sampler!)) ?? false;
  }

  private get countsTexels(): boolean {
    const { traits, use, shape } = this.access;
    return (
      !shape.startsWith("cube") &&
      Boolean(traits.unnormalized || use.kind.unnormalized || this.sampler("samplerCountsTexels"))
    );
  }

  /** Vulkan's unnormalized samplers allow too little, and WebGPU has none. */
  private normalize(): void {
    const { b } = this;
    const size = this.size(b.u32(0));
    const isLinear = this.sampler("samplerIsLinear");
    const scaled = (parts: Inst[]) =>
      parts.map((part, axis) => (axis < this.axes ? b.op(op.fdiv, part, size[axis]!) : part));
    const nudged = (part: Inst, axis: number) =>
      isLinear || axis >= this.axes ? part : b.op(op.fadd, part, b.f32(EDGE_NUDGE));
    this.coordinates = scaled(this.coordinates.map(nudged));
    this.gradients = this.gradients?.map((gradient) => vectorOf(b, scaled(componentsOf(b, gradient))));
  }
}

export function sample(b: Builder, access: ImageAccess): Inst[] {
  const { compare, bias, minLod } = access.operands;
  const lookup = new Lookup(b, access);
  const { gradients } = lookup;
  const hostClamps = !minLod || access.cx.host.profile.features.shaderResourceMinLod;
  const level: Extras =
    lookup.lod || !hostClamps
      ? { Lod: [lookup.levelOfDetail()] }
      : { Grad: gradients, Bias: bias && !gradients ? [bias] : undefined, MinLod: minLod && [minLod] };
  const extras = { ...level, ...lookup.offset(false) };
  const explicit = level.Lod !== undefined || gradients !== undefined;
  const args = [lookup.combined(), vectorOf(b, lookup.coordinates)];
  if (!compare) {
    return wordsOf(b, emitAccess(b, explicit ? op.sampleLod : op.sample, texelVector(access), args, extras));
  }
  const passed = emitAccess(b, explicit ? op.sampleCompareLod : op.sampleCompare, F32, [...args, compare], extras);
  const swizzle = [...(access.use.kind.comparisonSwizzle ?? "rrr1")];
  return swizzle.map((source) => b.bitcast(U32, source === "0" || source === "1" ? b.f32(Number(source)) : passed));
}

export function gather(b: Builder, access: ImageAccess): Inst[] {
  const { compare, minLod } = access.operands;
  const lookup = new Lookup(b, access);
  if (lookup.axes !== 2 && !access.shape.startsWith("cube")) {
    throw unsupported("a gather needs a 2D image or a cube", { offset: b.offset, advice: "Check the dump." });
  }
  const hasLevel = access.cx.rules.images?.gathersAtLevels && (lookup.lod !== b.f32(0) || minLod !== undefined);
  if (hasLevel) return gatherAtLevel(b, access, lookup);
  const extras = lookup.offset(true);
  const args = [lookup.combined(), vectorOf(b, lookup.coordinates), compare ?? b.u32(access.traits.channel ?? 0)];
  const [opcode, type] = compare ? [op.gatherCompare, vectorType(F32, 4)] : [op.gather, texelVector(access)];
  return wordsOf(b, emitAccess(b, opcode, type, args, extras));
}

/** Vulkan gathers from the first level only. From another, this samples the centres of the four texels. */
function gatherAtLevel(b: Builder, access: ImageAccess, lookup: Lookup): Inst[] {
  if (lookup.axes !== 2) {
    throw unsupported("Vulkan cannot gather from any level of a cube but the first", { offset: b.offset });
  }
  const { compare } = access.operands;
  const level = lookup.nearestLevel();
  const [size, offsets] = [lookup.size(level), lookup.offsets()];
  const corner = [0, 1].map((axis) => {
    const texel = b.op(op.fsub, b.op(op.fmul, lookup.coordinates[axis]!, size[axis]!), b.f32(0.5));
    return b.op(op.fadd, b.op(op.floor, texel), b.convert(op.stof, F32, offsets[axis] ?? b.u32(0)));
  });
  const extras = { Lod: [b.convert(op.utof, F32, level)] };
  return GATHERED_CENTERS.map((center) => {
    const place = center.map((step, axis) => b.op(op.fdiv, b.op(op.fadd, corner[axis]!, b.f32(step)), size[axis]!));
    const args = [lookup.combined(), vectorOf(b, [...place, ...lookup.coordinates.slice(2)])];
    if (compare) return b.bitcast(U32, emitAccess(b, op.sampleCompareLod, F32, [...args, compare], extras));
    return wordsOf(b, emitAccess(b, op.sampleLod, texelVector(access), args, extras))[access.traits.channel ?? 0]!;
  });
}

export function queryLod(b: Builder, access: ImageAccess): Inst[] {
  if (access.cx.stage !== "fragment") return [];
  return new Lookup(b, access).queriedLods().map((lod) => b.bitcast(U32, lod));
}

function texelVector({ use }: ImageAccess): VectorType {
  return vectorType(TEXEL_SCALARS[use.kind.texelType], 4);
}
