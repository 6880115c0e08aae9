/** Loads, stores and atomics on single texels, and the queries that need no sampler. */

import type { Builder } from "../../ir/builder.js";
import { componentsOf, vectorOf } from "../../ir/guest.js";
import type { Inst } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import { pointerType, U32, VOID, vectorType } from "../../ir/types.js";
import { Scope, StorageClass } from "../../spirv-binary/enums.js";
import { unsupported } from "../../support/errors.js";
import { oneOf, onlyIf, withLiteral } from "../context.js";
import { atomicAt } from "../memory/atomics.js";
import { selectChannels, unselectChannels, widened } from "../texels.js";
import { coordinateCount, emitAccess, fitted, hasLevels, type ImageAccess, imageExtent, wordsOf } from "./access.js";
import { type ImageView, inheritNonUniform, SHAPES, TEXEL_SCALARS } from "./image-bindings.js";

/** The formats that show a texel's bits, by its size. */
const RAW_FORMATS: Record<number, string> = {
  1: "R8_UINT",
  2: "R16_UINT",
  4: "R32_UINT",
  8: "R32G32_UINT",
  16: "R32G32B32A32_UINT",
};

function rawBytes({ traits, use }: ImageAccess): number | undefined {
  return traits.raw === "descriptor" ? use.kind.bytes : traits.raw;
}

function viewOf(access: ImageAccess, level = 0): ImageView {
  const { shape, use, cx, traits } = access;
  const { kind, read, written, coherent } = use;
  const view = { shape, texelType: kind.texelType, depth: false };
  const raw = traits.atomic && kind.texelType === "float" ? 4 : rawBytes(access);
  if (raw === undefined && !use.storage) return view;
  const storage = { read, written, coherent, ...(level > 0 && { level }) };
  if (raw !== undefined) {
    const format = RAW_FORMATS[raw];
    if (!format) throw unsupported(`the texels of a ${kind.format} image cannot be accessed as bits`);
    return { ...view, texelType: "uint", storage: { ...storage, format, reinterpreted: true } };
  }
  if (use.atomic && kind.texelType !== "float") {
    return { ...view, storage: { ...storage, format: kind.texelType === "sint" ? "R32_SINT" : "R32_UINT" } };
  }
  const declared = cx.host.profile.features.shaderStorageImageWithoutFormat ? {} : { format: kind.format };
  return { ...view, storage: { ...storage, ...declared } };
}

/** A storage image's view shows one level, so each level that the code may pick gets a binding. */
function atEachLevel(b: Builder, access: ImageAccess, build: (view: ImageView) => Inst[]): Inst[] {
  const { lod, image } = access.operands;
  if (!lod || !viewOf(access).storage) return build(viewOf(access));
  if (lod.op === op.constant) return build(viewOf(access, Number(lod.data)));
  const levels = access.cx.rules.images?.levels?.(access.cx, access.bindings.wordsOf(image)) ?? 1;
  return onlyIf(b, withLiteral(b, op.ult, lod, levels), () =>
    oneOf(b, lod, levels, (level) => build(viewOf(access, level))),
  );
}

function coordinatesOf(b: Builder, { operands, shape }: ImageAccess): Inst {
  const coordinates = componentsOf(
    b,
    fitted(b, operands.coordinates!, shape === "cube-array" ? 3 : coordinateCount(shape)),
  );
  const offsets = operands.offset ? componentsOf(b, operands.offset).slice(0, SHAPES[shape].axes) : [];
  return vectorOf(
    b,
    coordinates.map((coordinate, axis) => b.op(op.iadd, coordinate, offsets[axis] ?? b.u32(0))),
  );
}

/** Outside the image the guest reads zeros and drops writes, which a robust host does by itself. */
function isInside(b: Builder, access: ImageAccess, view: ImageView, coordinates: Inst): Inst {
  const { features } = access.cx.host.profile;
  if (features.robustImageAccess2) return b.bool(true);
  const image = access.bindings.image(b, access.operands.image, view);
  const level = access.operands.lod ?? b.u32(0);
  const parts = componentsOf(b, coordinates);
  const extent = imageExtent(b, access, image, level).slice(0, access.shape.startsWith("cube") ? 2 : 3);
  const levelExists =
    hasLevels(access, image) && level !== b.u32(0)
      ? b.op(op.ult, level, b.emit(op.imageLevels, U32, [image]))
      : b.bool(true);
  return extent.reduce((inside, size, axis) => b.and(inside, b.op(op.ult, parts[axis]!, size)), levelExists);
}

/** The host's views swizzle what is sampled, but not storage images. Undefined where nothing is to be done. */
function channelSelects(b: Builder, access: ImageAccess, { storage }: ImageView): Inst | undefined {
  const { cx, bindings, operands } = access;
  if (!storage || storage.reinterpreted) return undefined;
  const selects = cx.rules.images?.storageSelects?.(cx, bindings.wordsOf(operands.image));
  return selects === undefined ? undefined : b.u32(selects);
}

function sampleOf(b: Builder, { shape, operands }: ImageAccess): Inst[] | undefined {
  return shape.startsWith("2d-ms") ? [operands.sample ?? b.u32(0)] : undefined;
}

export function loadTexel(b: Builder, access: ImageAccess): Inst[] {
  const coordinates = coordinatesOf(b, access);
  return atEachLevel(b, access, (view) => {
    const channels = onlyIf(b, isInside(b, access, view, coordinates), () => {
      const image = access.bindings.image(b, access.operands.image, view);
      const extras = {
        Lod: hasLevels(access, image) ? [access.operands.lod ?? b.u32(0)] : undefined,
        Sample: sampleOf(b, access),
      };
      const type = vectorType(TEXEL_SCALARS[view.texelType], 4);
      return wordsOf(b, emitAccess(b, view.storage ? op.imageRead : op.fetch, type, [image, coordinates], extras));
    });
    const bytes = rawBytes(access) ?? 4;
    if (access.traits.signed && bytes < 4) channels[0] = b.op(op.sbfe, channels[0]!, b.u32(0), b.u32(8 * bytes));
    const selects = channelSelects(b, access, view);
    return selects ? selectChannels(b, view.texelType, channels, selects) : channels;
  });
}

export function storeTexel(b: Builder, access: ImageAccess): Inst[] {
  const { operands, traits } = access;
  const coordinates = coordinatesOf(b, access);
  return atEachLevel(b, access, (view) =>
    onlyIf(b, b.and(operands.predicate, isInside(b, access, view, coordinates)), () => {
      const given = componentsOf(b, fitted(b, operands.value!, 4));
      const components = traits.halves ? given.map((half) => widened(b, half, view.texelType)) : given;
      const selects = channelSelects(b, access, view);
      const channels = selects ? unselectChannels(b, components, selects) : components;
      const texel = vectorOf(
        b,
        channels.map((channel) => b.bitcast(TEXEL_SCALARS[view.texelType], channel)),
      );
      const image = access.bindings.image(b, operands.image, view);
      emitAccess(b, op.imageWrite, VOID, [image, coordinates, texel], { Sample: sampleOf(b, access) });
      return [];
    }),
  );
}

export function texelAtomic(b: Builder, access: ImageAccess): Inst[] {
  const { operands, traits } = access;
  const coordinates = coordinatesOf(b, access);
  const view = viewOf(access);
  return onlyIf(b, b.and(operands.predicate, isInside(b, access, view, coordinates)), () => {
    const image = access.bindings.imagePointer(b, operands.image, view);
    const type = pointerType(StorageClass.Image, TEXEL_SCALARS[view.texelType]);
    const texel = b.emit(op.texelPointer, type, [image, coordinates, sampleOf(b, access)?.[0] ?? b.u32(0)]);
    const values = operands.second ? [operands.value!, operands.second] : [operands.value!];
    return [atomicAt(b, inheritNonUniform(texel, image), Scope.Device, traits.atomic!, values)];
  });
}

export function querySize(b: Builder, access: ImageAccess): Inst[] {
  const image = access.bindings.image(b, access.operands.image, viewOf(access));
  const level = access.operands.lod ?? b.u32(0);
  const levelled = hasLevels(access, image);
  const shrunk = (size: Inst, axis: number) =>
    levelled || axis >= SHAPES[access.shape].axes
      ? size
      : withLiteral(b, op.umax, b.op(op.lshr, size, withLiteral(b, op.umin, level, 31)), 1);
  const extent = imageExtent(b, access, image, level).map(shrunk);
  return [
    ...[0, 1, 2].map((axis) => extent[axis] ?? b.u32(1)),
    levelled ? b.emit(op.imageLevels, U32, [image]) : b.u32(1),
  ];
}

export function querySamples(b: Builder, access: ImageAccess): Inst[] {
  if (!access.shape.startsWith("2d-ms")) return [b.u32(1)];
  return [b.emit(op.imageSamples, U32, [access.bindings.image(b, access.operands.image, viewOf(access))])];
}
