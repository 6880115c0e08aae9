/** One image instruction, with what is known of its image, and the helpers that all kinds of access share. */
import type { ImageShape } from "../../host/reflection.js";
import { texelsAcross } from "../../host/texel-format.js";
import type { Builder } from "../../ir/builder.js";
import { componentsOf, type ImageOperands, vectorOf, wordsType } from "../../ir/guest.js";
import type { Inst } from "../../ir/inst.js";
import type { Op } from "../../ir/op.js";
import type { ImageTraits } from "../../ir/ops/guest-graphics.js";
import { op } from "../../ir/ops/index.js";
import { type ImageType, type Type, U32 } from "../../ir/types.js";
import { ImageOperands as Mask } from "../../spirv-binary/enums.js";
import { times } from "../../support/lists.js";
import type { ResourceContext } from "../context.js";
import { withLiteral } from "../context.js";
import type { DescribedImage, DescribedSampler, FilterParts } from "./described.js";
import { type ImageBindings, SHAPES } from "./image-bindings.js";
import type { ImageKind } from "./kinds.js";

/** What the whole shader does with one image. */
export interface ImageUse {
  kind: ImageKind;
  /** It has atomics of 32 bits. */
  atomic: boolean;
  /** It is a storage image. */
  storage: boolean;
  read: boolean;
  written: boolean;
  coherent: boolean;
}

export interface ImageAccess {
  opcode: Op;
  cx: ResourceContext;
  bindings: ImageBindings;
  operands: ImageOperands;
  traits: ImageTraits;
  shape: ImageShape;
  use: ImageUse;
  /** Absent for handles. */
  image?: DescribedImage;
  sampler?: DescribedSampler;
}

export function filterParts(b: Builder, { use, image, sampler }: ImageAccess): FilterParts {
  return use.kind.filter?.parts(b) ?? { image: image!, sampler: sampler! };
}

/** The optional operands of an access, in SPIR-V's order. */
export type Extras = Partial<
  Record<"Bias" | "Lod" | "Grad" | "ConstOffset" | "Offset" | "Sample" | "MinLod", Inst[] | undefined>
>;

export function emitAccess(b: Builder, opcode: Op, type: Type, args: Inst[], extras: Extras): Inst {
  const all = args.slice();
  let mask = 0;
  const add = (bit: number, operands: Inst[] | undefined): void => {
    if (!operands) return;
    mask |= bit;
    all.push(...operands);
  };
  add(Mask.Bias, extras.Bias);
  add(Mask.Lod, extras.Lod);
  add(Mask.Grad, extras.Grad);
  add(Mask.ConstOffset, extras.ConstOffset);
  add(Mask.Offset, extras.Offset);
  add(Mask.Sample, extras.Sample);
  add(Mask.MinLod, extras.MinLod);
  return b.emit(opcode, type, all, mask === 0 ? null : [mask]);
}

export function coordinateCount(shape: ImageShape): number {
  return SHAPES[shape].axes + Number(shape.endsWith("array"));
}

/** The first `count` components, and zeros where there are too few. */
export function fitted(b: Builder, value: Inst, count: number): Inst {
  const parts = componentsOf(b, value);
  return vectorOf(
    b,
    times(count, (index) => parts[index] ?? b.fn.zero(parts[0]!.type)),
  );
}

export function hasLevels({ shape }: ImageAccess, image: Inst): boolean {
  return (image.type as ImageType).sampled === 1 && shape !== "buffer" && !shape.startsWith("2d-ms");
}

/** Width, height and depth as far as the shape has them, then its layers. */
export function imageExtent(b: Builder, access: ImageAccess, image: Inst, level: Inst): Inst[] {
  const type = wordsType(coordinateCount(access.shape) - Number(access.shape.startsWith("cube")));
  const [width, ...others] = componentsOf(
    b,
    hasLevels(access, image) ? b.emit(op.imageSizeLod, type, [image, level]) : b.emit(op.imageSize, type, [image]),
  );
  return [withLiteral(b, op.imul, width!, texelsAcross(access.use.kind.converted)), ...others];
}

export function wordsOf(b: Builder, value: Inst): Inst[] {
  return componentsOf(b, value).map((component) => b.bitcast(U32, component));
}
