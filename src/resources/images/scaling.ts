/**
 * Resolution scaling: an image that the draw marks has more texels on the host, and the guest's code goes on counting its own.
 *
 *   fetch(image, int(x))   →   fetch(image, floor((int(x) + fract(x)) × scale))
 */
import type { Builder } from "../../ir/builder.js";
import type { Inst } from "../../ir/inst.js";
import { OpSet } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import { F32, U32 } from "../../ir/types.js";
import { bitField, withLiteral } from "../context.js";
import type { ImageAccess } from "./access.js";

/** A scale is a whole number of 256ths. */
const SHIFT = 8;
const ONE = 1 << SHIFT;
/** No image is this wide, and no product with it overflows. */
const OUTSIDE = 0xffff;

/** The image's scale, in 256ths. Undefined where the host cannot mark it. */
function scaleOf(b: Builder, { bindings, operands }: ImageAccess): Inst | undefined {
  const bit = bindings.scaledBitOf(operands.image);
  if (bit === undefined) return undefined;
  const [marks, scale] = ["scaledImages", "imageScale"].map((name) => b.emit(op.hostWord, U32, [], name));
  const steps = b.convert(op.ftou, U32, b.op(op.fmul, b.bitcast(F32, scale!), b.f32(ONE)));
  return b.select(withLiteral(b, op.ine, bitField(b, marks!, bit, 1), 0), steps, b.u32(ONE));
}

/** From the host's width, height and layers to the guest's. The host has rounded down. */
export function guestExtent(b: Builder, access: ImageAccess, extent: Inst[]): Inst[] {
  const scale = scaleOf(b, access);
  if (!scale) return extent;
  const shrunk = (size: Inst, axis: number): Inst =>
    axis < 2
      ? b.op(op.udiv, b.op(op.iadd, withLiteral(b, op.shl, size, SHIFT), withLiteral(b, op.isub, scale, 1)), scale)
      : size;
  return b.ifElse(
    withLiteral(b, op.ine, scale, ONE),
    () => extent.map(shrunk),
    () => extent,
  );
}

/** One of the host's texels within the guest's. */
export function hostTexel(b: Builder, access: ImageAccess, coordinates: Inst[]): Inst[] {
  const scale = scaleOf(b, access);
  if (!scale) return coordinates;
  return coordinates.map((coordinate, axis) => {
    if (axis >= 2) return coordinate;
    const start = b.op(op.imul, withLiteral(b, op.umin, coordinate, OUTSIDE), scale);
    return withLiteral(b, op.lshr, b.op(op.iadd, start, placeWithin(b, coordinate, scale) ?? b.u32(0)), SHIFT);
  });
}

const CONVERSIONS = new OpSet([op.ftos, op.ftou]);
/** What code does to a coordinate on either side of its conversion. */
const ADJUSTMENTS = new OpSet([
  ...[op.iadd, op.isub, op.bitAnd, op.smin, op.smax, op.umin, op.umax, op.sclamp, op.select, op.bitcast],
  ...[op.floor, op.trunc, op.nmin, op.nmax, op.nclamp],
]);
const MOST_ADJUSTMENTS = 6;

/**
 * The fraction that was dropped to make a coordinate, in 256ths of the host's texels. Any answer stays within the guest's
 * texel, so a wrong one loses only detail.
 */
function placeWithin(b: Builder, value: Inst, scale: Inst, depth = 0): Inst | undefined {
  const last = withLiteral(b, op.isub, scale, 1);
  if (CONVERSIONS.has(value.op) && value.args[0]!.type === F32) {
    const place = b.op(op.fma, b.op(op.fract, unrounded(value.args[0]!)), b.convert(op.utof, F32, scale), b.f32(0.5));
    return b.op(op.umin, b.convert(op.ftou, U32, place), last);
  }
  if (depth === MOST_ADJUSTMENTS || !ADJUSTMENTS.has(value.op)) return undefined;
  for (const [index, operand] of value.args.entries()) {
    const place = placeWithin(b, operand, scale, depth + 1);
    if (place) return value.op === op.isub && index === 1 ? b.op(op.isub, last, place) : place;
  }
  return undefined;
}

function unrounded(value: Inst): Inst {
  const operand = ADJUSTMENTS.has(value.op) && value.args.find((arg) => arg.type === F32 && arg.op !== op.constant);
  return operand ? unrounded(operand) : value;
}
