/** Turns one image instruction into calls of WGSL's texture functions, which take a layer apart from coordinates. */
import { signedValue } from "../../../ir/bits.js";
import type { Builder } from "../../../ir/builder.js";
import { componentsOf, vectorOf, wordsType } from "../../../ir/guest.js";
import type { Inst } from "../../../ir/inst.js";
import type { Global } from "../../../ir/module.js";
import type { Literals, Op } from "../../../ir/op.js";
import { op } from "../../../ir/ops/index.js";
import {
  F32,
  I32,
  type ImageType,
  partCount,
  pointeeOf,
  type ScalarType,
  scalarOf,
  type Type,
  U32,
  VOID,
  vectorType,
} from "../../../ir/types.js";
import { Dim, ImageOperands } from "../../../spirv-binary/enums.js";
import { constantComponents, fromComponents, fromParts, splat } from "../../legalize/values.js";
import { callBuiltin, lacks, type WgslModule, wgslOps } from "../module.js";

export const COMPARING: ReadonlySet<Op> = new Set<Op>([
  op.sampleCompare,
  op.sampleCompareLod,
  op.sampleProjCompare,
  op.sampleProjCompareLod,
  op.gatherCompare,
]);

const PROJECTING: ReadonlySet<Op> = new Set<Op>([
  op.sampleProj,
  op.sampleProjLod,
  op.sampleProjCompare,
  op.sampleProjCompareLod,
]);

/** The bits of the mask that have operands, in their order. */
const OPERAND_NAMES = ["Bias", "Lod", "Grad", "ConstOffset", "Offset", "ConstOffsets", "Sample", "MinLod"] as const;

type Operands = Partial<Record<(typeof OPERAND_NAMES)[number] | "GradY", Inst>>;

function operandsOf(inst: Inst): Operands {
  const mask = (inst.data as Literals | null)?.[0] ?? 0;
  const operands: Operands = {};
  let next = inst.op.literalsAfter;
  for (const name of OPERAND_NAMES) {
    if ((mask & ImageOperands[name]) === 0) continue;
    operands[name] = inst.args[next++];
    if (name === "Grad") operands.GradY = inst.args[next++];
  }
  return operands;
}

export class TextureCall {
  private readonly image: ImageType;
  private readonly operands: Operands;
  /** Coordinates that it takes, not counting a layer. */
  private readonly axes: number;
  private readonly texelType: Type;

  constructor(
    private readonly wgsl: WgslModule,
    private readonly b: Builder,
    private readonly inst: Inst,
    /** The image as the shader has it, which may have another shape than the texture. */
    private readonly original: ImageType,
    private readonly texture: Global,
    private readonly sampler: Global | undefined,
  ) {
    this.image = pointeeOf(texture) as ImageType;
    this.operands = operandsOf(inst);
    this.axes = this.image.dim === Dim.Cube ? 3 : this.image.dim + 1;
    this.texelType = vectorType(this.image.texel as ScalarType, 4);
  }

  build(): Inst | null {
    const { inst } = this;
    if ((this.image.texel as ScalarType).bits !== 32) throw lacks("textures of other than 32-bit components", inst);
    if (this.operands.MinLod) throw lacks("clamp on the level of detail of one access", inst);
    switch (inst.op) {
      case op.imageLod:
        throw lacks("query for the level of detail", inst);
      case op.imageSize:
      case op.imageSizeLod:
        return this.result(this.originalSize(inst.args[1]));
      case op.imageLevels:
        return this.result([this.call(wgslOps.wgslPure, "textureNumLevels", U32, [])]);
      case op.imageSamples:
        return this.result([this.call(wgslOps.wgslPure, "textureNumSamples", U32, [])]);
      case op.fetch:
      case op.imageRead:
        return this.texel(this.load());
      case op.imageWrite:
        return this.store();
      case op.gather:
      case op.gatherCompare:
        return this.texel(this.gather());
      default:
        return COMPARING.has(inst.op) ? this.compare() : this.texel(this.sample());
    }
  }

  private call(kind: typeof wgslOps.wgslPure, name: string, type: Type, args: Inst[]): Inst {
    if (kind === wgslOps.wgslAcrossLanes) this.wgsl.directives.add("diagnostic(off, derivative_uniformity);");
    return callBuiltin(this.b, kind, name, type, [this.b.fn.global(this.texture), ...args]);
  }

  /** The instruction's result, from at least as many components. */
  private result(components: Inst[]): Inst {
    const { b } = this;
    const { type } = this.inst;
    return fromComponents(
      b,
      type,
      components.slice(0, partCount(type) || 1).map((part) => this.as(scalarOf(type), part)),
    );
  }

  /** A depth texture gives one float. */
  private texel(value: Inst): Inst {
    const { b } = this;
    if (value.type === this.inst.type) return value;
    return this.result(value.type === F32 ? [value, b.f32(0), b.f32(0), b.f32(1)] : componentsOf(b, value));
  }

  private as(type: ScalarType, value: Inst): Inst {
    if ((value.type as ScalarType).bits === type.bits) return this.b.bitcast(type, value);
    return this.b.convert(type.kind === "float" ? op.fconvert : op.sconvert, type, value);
  }

  private components(type: ScalarType, value: Inst): Inst[] {
    return componentsOf(this.b, value).map((part) => this.as(type, part));
  }

  private size(level: Inst | undefined): Inst[] {
    const type = wordsType(this.image.dim === Dim.Cube ? 2 : this.axes);
    const sizes = this.call(wgslOps.wgslPure, "textureDimensions", type, level ? [this.as(I32, level)] : []);
    const layers = this.image.arrayed ? [this.call(wgslOps.wgslPure, "textureNumLayers", U32, [])] : [];
    return componentsOf(this.b, sizes).concat(layers);
  }

  private get isOneRow(): boolean {
    return this.original.dim === Dim["1D"] && this.axes === 2;
  }

  /** The components of coordinates, offsets or gradients, with one for each of the texture's axes. */
  private alongAxes(type: ScalarType, value: Inst): Inst[] {
    const parts = this.components(type, value);
    return this.isOneRow ? parts.toSpliced(1, 0, this.b.fn.zero(type)) : parts;
  }

  private originalSize(level: Inst | undefined): Inst[] {
    const sizes = this.size(level);
    if (this.isOneRow) return sizes.toSpliced(1, 1);
    const countsFaces = this.original.dim === Dim.Cube && this.axes === 2;
    return countsFaces ? sizes.with(2, this.b.op(op.udiv, sizes[2]!, this.b.u32(6))) : sizes;
  }

  private texelAddress(): Inst[] {
    const { b, axes } = this;
    const offset = this.operands.ConstOffset ?? this.operands.Offset;
    const parts = this.alongAxes(I32, this.inst.args[1]!);
    for (const [axis, step] of (offset ? this.alongAxes(I32, offset) : []).entries()) {
      parts[axis] = b.op(op.iadd, parts[axis]!, step);
    }
    return [vectorOf(b, parts.slice(0, axes)), ...(this.image.arrayed ? [parts[axes]!] : [])];
  }

  private load(): Inst {
    const { Lod, Sample } = this.operands;
    if (this.image.sampled === 2)
      return this.call(wgslOps.wgslRead, "textureLoad", this.texelType, this.texelAddress());
    const level = this.as(I32, Sample ?? Lod ?? this.b.u32(0));
    const type = this.image.depth === 1 ? F32 : this.texelType;
    return this.call(wgslOps.wgslPure, "textureLoad", type, [...this.texelAddress(), level]);
  }

  private store(): null {
    const scalar = scalarOf(this.texelType);
    const parts = this.components(scalar, this.inst.args[2]!);
    while (parts.length < 4) parts.push(this.b.fn.zero(scalar));
    this.call(wgslOps.wgslWrite, "textureStore", VOID, [...this.texelAddress(), vectorOf(this.b, parts)]);
    return null;
  }

  private projected(value: Inst): Inst {
    if (!PROJECTING.has(this.inst.op)) return value;
    return this.b.op(op.fdiv, value, this.alongAxes(F32, this.inst.args[1]!)[this.axes]!);
  }

  /** The sampler, the coordinates, any layer, then `middle`, and last any offset. */
  private sampling(middle: Inst[], offset = this.operands.ConstOffset ?? this.operands.Offset): Inst[] {
    const { b, axes } = this;
    const parts = this.alongAxes(F32, this.inst.args[1]!);
    let coordinates = parts.slice(0, axes).map((part) => this.projected(part));
    const layer = this.image.arrayed ? [b.convert(op.ftos, I32, b.op(op.roundEven, parts[axes]!))] : [];
    const steps = offset && constantComponents(offset)?.map((bits) => Number(signedValue(bits, 32)));
    if (this.isOneRow) steps?.push(0);
    const tail: Inst[] = [];
    if (axes > 1 && steps?.every((step) => step >= -8 && step <= 7)) {
      const words = steps.map((step) => step >>> 0);
      const constant = this.wgsl.module.addConstant(vectorType(I32, axes), words);
      if (steps.some((step) => step !== 0)) tail.push(b.fn.global(constant));
    } else if (offset !== undefined) {
      coordinates = this.shifted(coordinates, offset);
    }
    return [b.fn.global(this.sampler!), vectorOf(b, coordinates), ...layer, ...middle, ...tail];
  }

  /** An offset counts texels of the level that is read, so it can move the coordinates only where that is level 0. */
  private shifted(coordinates: Inst[], offset: Inst): Inst[] {
    const { b, inst } = this;
    const readsBase = inst.op === op.gather || inst.op === op.gatherCompare || this.axes === 1 || this.isLevelZero();
    if (!readsBase) throw lacks("texel offsets that are variable, or beyond -8 to 7, at other levels than 0", inst);
    const sizes = this.size(undefined);
    return this.alongAxes(I32, offset).map((step, axis) => {
      const distance = b.op(op.fdiv, b.convert(op.stof, F32, step), b.convert(op.utof, F32, sizes[axis]!));
      return b.op(op.fadd, coordinates[axis]!, distance);
    });
  }

  private isLevelZero(): boolean {
    const { Lod, Grad, GradY } = this.operands;
    const isZero = (value: Inst | undefined): boolean =>
      value !== undefined && constantComponents(value)?.every((bits) => bits === 0) === true;
    return isZero(Lod) || (isZero(Grad) && isZero(GradY));
  }

  private sample(): Inst {
    const { b, inst } = this;
    const { Bias, Lod, Grad, GradY } = this.operands;
    const isDepth = this.image.depth === 1;
    const type = isDepth ? F32 : this.texelType;
    if (this.image.texel !== F32) return this.nearestInteger();
    if (isDepth && (Bias || Grad || Lod) && !this.isLevelZero()) {
      throw lacks("bias, gradient or fractional level for depth textures", inst);
    }
    // WebGPU's 1D textures have one level.
    const level = isDepth ? (Lod ?? Grad) && b.u32(0) : this.axes === 1 ? b.f32(0) : Lod;
    if (level) return this.call(wgslOps.wgslPure, "textureSampleLevel", type, this.sampling([level]));
    if (Grad) {
      const gradients = [Grad, GradY!].map((each) => vectorOf(b, this.alongAxes(F32, each)));
      return this.call(wgslOps.wgslPure, "textureSampleGrad", type, this.sampling(gradients));
    }
    if (Bias) return this.call(wgslOps.wgslAcrossLanes, "textureSampleBias", type, this.sampling([Bias]));
    return this.call(wgslOps.wgslAcrossLanes, "textureSample", type, this.sampling([]));
  }

  /**
   * Integer textures are never filtered, and WGSL reads them through a sampler only by a gather. At the far corner of the
   * nearest texel, that one is the gather's last.
   */
  private nearestInteger(): Inst {
    const { b, inst } = this;
    if (this.image.dim !== Dim["2D"] || !this.isLevelZero()) {
      throw lacks("sampling of integer textures, but for level 0 of 2D ones", inst);
    }
    const [sampler, coordinates, ...rest] = this.sampling([]) as [Inst, Inst, ...Inst[]];
    const size = b.convert(op.utof, coordinates.type, vectorOf(b, this.size(undefined).slice(0, 2)));
    const texel = b.op(op.floor, b.op(op.fmul, coordinates, size));
    const corner = b.op(op.fdiv, b.op(op.fadd, texel, splat(b, texel.type, b.f32(1))), size);
    const channel = (index: number): Inst => {
      const args = [b.u32(index), b.fn.global(this.texture), sampler, corner, ...rest];
      return b.extract(callBuiltin(b, wgslOps.wgslPure, "textureGather", this.texelType, args), 3);
    };
    return fromParts(b, this.texelType, channel);
  }

  private compare(): Inst {
    const { Bias, Lod, Grad } = this.operands;
    const args = this.sampling([this.projected(this.inst.args[2]!)]);
    if (this.isLevelZero()) return this.call(wgslOps.wgslPure, "textureSampleCompareLevel", F32, args);
    if (Bias || Lod || Grad) throw lacks("depth comparison at a chosen level other than 0", this.inst);
    return this.call(wgslOps.wgslAcrossLanes, "textureSampleCompare", F32, args);
  }

  /** With four offsets, each component is the corner texel of a gather of its own. */
  private gather(): Inst {
    const { b } = this;
    const { ConstOffsets, Bias, Lod } = this.operands;
    if (Bias || (Lod && !this.isLevelZero())) throw lacks("gather from other levels than 0", this.inst);
    if (ConstOffsets === undefined) return this.gatherAt(undefined);
    const corners = [0, 1, 2, 3].map((index) => b.extract(this.gatherAt(b.extract(ConstOffsets, index)), 3));
    return b.construct(this.texelType, corners);
  }

  private gatherAt(offset: Inst | undefined): Inst {
    const { b, inst, texelType } = this;
    const third = inst.args[2]!;
    if (inst.op === op.gatherCompare) {
      return this.call(wgslOps.wgslPure, "textureGatherCompare", texelType, this.sampling([third], offset));
    }
    const channel = constantComponents(third)?.[0];
    if (channel === undefined) throw lacks("gather of a channel that is specialised", inst);
    const head = this.image.depth === 1 ? [] : [b.u32(Number(channel))];
    const args = [...head, b.fn.global(this.texture), ...this.sampling([], offset)];
    return callBuiltin(b, wgslOps.wgslPure, "textureGather", texelType, args);
  }
}
