/** Loads, stores and atomics on single texels, and the queries that need no sampler. */

import { WIDE_FORMAT } from "../../host/image-fit.js";
import { RAW_FORMATS } from "../../host/texel-format.js";
import type { Builder } from "../../ir/builder.js";
import { componentsOf, vectorOf } from "../../ir/guest.js";
import { hasBits } from "../../ir/identities/rule.js";
import type { Inst } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import { F32, pointerType, U32, U64, VOID, vectorType } from "../../ir/types.js";
import { Scope, StorageClass } from "../../spirv-binary/enums.js";
import { unsupported } from "../../support/errors.js";
import { times } from "../../support/lists.js";
import { oneOf, onlyIf, withLiteral } from "../context.js";
import { atomicAt } from "../memory/atomics.js";
import { encodeTexel, selectChannels, unselectChannels, widened } from "../texels.js";
import { coordinateCount, emitAccess, fitted, hasLevels, type ImageAccess, imageExtent, wordsOf } from "./access.js";
import { converted, inView, sampledView, statedFormat } from "./conversion.js";
import { type ImageView, inheritNonUniform, SHAPES, TEXEL_SCALARS } from "./image-bindings.js";
import { guestExtent, hostTexel } from "./scaling.js";

function rawBytes({ traits, use }: ImageAccess): number | undefined {
  return traits.raw === "descriptor" ? use.kind.bytes : traits.raw;
}

function viewOf(access: ImageAccess, level = 0): ImageView {
  const { shape, use, cx, traits, operands } = access;
  const { kind, read, written, coherent } = use;
  const isWide = traits.atomic !== undefined && operands.value!.type === U64;
  // Only these two formats have atomics, so any other image is seen as bits by them.
  const atomicFormat = kind.texelType === "sint" ? "R32_SINT" : "R32_UINT";
  const hasAtomics =
    use.atomic && kind.texelType !== "float" && (kind.format === atomicFormat || kind.isGuess || !access.image);
  const raw = isWide ? 8 : traits.atomic && !hasAtomics ? 4 : rawBytes(access);
  if (raw === undefined && !use.storage) return sampledView(access, false);
  const view = { shape, depth: false, storage: { read, written, coherent, ...(level > 0 && { level }) } };
  const stated = statedFormat(kind);
  if (raw !== undefined || stated) {
    const format = isWide ? WIDE_FORMAT : RAW_FORMATS[raw ?? kind.bytes];
    if (!format) throw unsupported(`the texels of a ${kind.format} image cannot be accessed as bits`);
    return { ...view, texelType: "uint", stated: { ...stated, format, reinterpreted: true } };
  }
  const format = hasAtomics
    ? atomicFormat
    : cx.host.profile.features.shaderStorageImageWithoutFormat
      ? undefined
      : kind.format;
  return { ...view, texelType: kind.texelType, stated: format === undefined ? undefined : { format } };
}

/** A storage image's view shows one level, so each level that the code may pick gets a binding. */
function atEachLevel(b: Builder, access: ImageAccess, build: (view: ImageView) => Inst[]): Inst[] {
  const { lod } = access.operands;
  if (!lod || hasBits(lod, 0) || !viewOf(access).storage) return build(viewOf(access));
  if (lod.op === op.constant && !access.image) return build(viewOf(access, Number(lod.data)));
  const [count, most] = access.image?.levels() ?? [b.u32(1), 1];
  return onlyIf(b, b.op(op.ult, lod, count), () => oneOf(b, lod, most, (level) => build(viewOf(access, level))));
}

function coordinatesOf(b: Builder, access: ImageAccess): Inst {
  const { operands, shape } = access;
  const coordinates = componentsOf(
    b,
    fitted(b, operands.coordinates!, shape === "cube-array" ? 3 : coordinateCount(shape)),
  );
  const offsets = operands.offset ? componentsOf(b, operands.offset).slice(0, SHAPES[shape].axes) : [];
  const moved = coordinates.map((coordinate, axis) => b.op(op.iadd, coordinate, offsets[axis] ?? b.u32(0)));
  return vectorOf(b, hostTexel(b, access, moved));
}

/** Outside the image the guest reads zeros and drops writes, which a robust host does by itself. */
function isInside(b: Builder, access: ImageAccess, view: ImageView, coordinates: Inst): Inst {
  const { features } = access.cx.host.profile;
  if (access.shape === "buffer" ? features.robustBufferAccess2 : features.robustImageAccess2) return b.bool(true);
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
function channelSelects({ image, traits }: ImageAccess, { storage }: ImageView): Inst | undefined {
  return storage && !traits.raw ? image?.selects() : undefined;
}

/** Whether the image keeps lookups off the level that a load names. */
function isKeptOff(b: Builder, { image, operands }: ImageAccess, { storage }: ImageView): Inst {
  const hasMinLod = image && !storage ? image.hasMinLod() : b.bool(false);
  if (hasBits(hasMinLod, 0)) return hasMinLod;
  const level = b.convert(op.utof, F32, operands.lod ?? b.u32(0));
  return b.and(hasMinLod, b.op(op.folt, level, b.op(op.floor, image!.minLod())));
}

function sampleOf(b: Builder, { shape, operands }: ImageAccess): Inst[] | undefined {
  return shape.startsWith("2d-ms") ? [operands.sample ?? b.u32(0)] : undefined;
}

export function loadTexel(b: Builder, access: ImageAccess): Inst[] {
  const format = access.use.kind.converted;
  const coordinates = coordinatesOf(b, access);
  return atEachLevel(b, access, (view) => {
    const channels = onlyIf(b, b.and(isInside(b, access, view, coordinates), b.not(isKeptOff(b, access, view))), () => {
      const image = access.bindings.image(b, access.operands.image, view);
      const extras = {
        Lod: hasLevels(access, image) ? [access.operands.lod ?? b.u32(0)] : undefined,
        Sample: sampleOf(b, access),
      };
      const type = vectorType(TEXEL_SCALARS[view.texelType], 4);
      const place = format ? vectorOf(b, inView(b, access, componentsOf(b, coordinates))) : coordinates;
      return wordsOf(b, emitAccess(b, view.storage ? op.imageRead : op.fetch, type, [image, place], extras));
    });
    const bytes = rawBytes(access) ?? 4;
    if (access.traits.signed && bytes < 4) channels[0] = b.op(op.sbfe, channels[0]!, b.u32(0), b.u32(8 * bytes));
    if (!view.storage || (format && !access.traits.raw))
      return converted(b, access, channels, componentsOf(b, coordinates)[0]!);
    const selects = channelSelects(access, view);
    return selects ? selectChannels(b, view.texelType, channels, selects) : channels;
  });
}

export function storeTexel(b: Builder, access: ImageAccess): Inst[] {
  const { kind } = access.use;
  const { operands, traits } = access;
  const coordinates = coordinatesOf(b, access);
  return atEachLevel(b, access, (view) =>
    onlyIf(b, b.and(operands.predicate, isInside(b, access, view, coordinates)), () => {
      const given = componentsOf(b, fitted(b, operands.value!, 4));
      const components = traits.halves
        ? given.map((half) => widened(b, half, traits.raw ? "uint" : kind.texelType))
        : given;
      const selects = channelSelects(access, view);
      const stored = selects ? unselectChannels(b, components, selects) : components;
      const words = kind.converted && !traits.raw ? encodeTexel(b, kind.converted, stored) : stored;
      const channels = times(4, (index) => words[index] ?? b.u32(0));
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
    const type = pointerType(StorageClass.Image, operands.value!.type === U64 ? U64 : TEXEL_SCALARS[view.texelType]);
    const texel = b.emit(op.texelPointer, type, [image, coordinates, sampleOf(b, access)?.[0] ?? b.u32(0)]);
    const values = operands.second ? [operands.value!, operands.second] : [operands.value!];
    return [atomicAt(b, inheritNonUniform(texel, image), Scope.Device, traits.atomic!, values)];
  });
}

export function querySize(b: Builder, access: ImageAccess): Inst[] {
  const image = access.bindings.image(b, access.operands.image, viewOf(access));
  const level = access.operands.lod ?? b.u32(0);
  const levelled = hasLevels(access, image);
  const asksLevel = levelled && access.bindings.scaledBitOf(access.operands.image) === undefined;
  const shrunk = (size: Inst, axis: number) =>
    asksLevel || axis >= SHAPES[access.shape].axes
      ? size
      : withLiteral(b, op.umax, b.op(op.lshr, size, withLiteral(b, op.umin, level, 31)), 1);
  const extent = guestExtent(b, access, imageExtent(b, access, image, asksLevel ? level : b.u32(0))).map(shrunk);
  const levels = levelled ? b.emit(op.imageLevels, U32, [image]) : b.u32(1);
  const { padsWithZeros } = access.traits;
  const exists = padsWithZeros && levelled && level !== b.u32(0) ? b.op(op.ult, level, levels) : b.bool(true);
  const sizes = [0, 1, 2].map((axis) => extent[axis] ?? b.u32(padsWithZeros ? 0 : 1));
  return [...sizes.map((size) => b.select(exists, size, b.u32(0))), levels];
}

export function querySamples(b: Builder, access: ImageAccess): Inst[] {
  if (!access.shape.startsWith("2d-ms")) return [b.u32(1)];
  return [b.emit(op.imageSamples, U32, [access.bindings.image(b, access.operands.image, viewOf(access))])];
}
