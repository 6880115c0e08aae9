/**
 * Cubes. RDNA2 projects a direction onto a face in the shader, where Vulkan takes the direction itself.
 *
 *   sample(sc / |ma| + 1.5, tc / |ma| + 1.5, face)   →   sample(x, y, z)
 */
import { f32ToBits } from "../../../ir/bits.js";
import type { Builder } from "../../../ir/builder.js";
import type { Func } from "../../../ir/func.js";
import { componentsOf, type ImageOperands, vectorOf } from "../../../ir/guest.js";
import { hasBits } from "../../../ir/identities/rule.js";
import type { Inst } from "../../../ir/inst.js";
import { op } from "../../../ir/ops/index.js";
import { rewriteOps } from "../../../ir/rewrite.js";
import { amdOp, CubePart } from "../ops.js";

const FACE_CENTER = 1.5;
/** What a layer adds to the face. */
const LAYER_STEP = 8;

/** Lowers the projections that no lookup took back. */
export function lowerCubeProjections(fn: Func): void {
  rewriteOps(fn, amdOp.cubeProject, (inst, b) =>
    projectOntoCube(b, amdOp.cubeProject.of(inst), inst.args as [Inst, Inst, Inst]),
  );
}

/** Ties go to z, then to y. */
function projectOntoCube(b: Builder, part: number, [x, y, z]: readonly [Inst, Inst, Inst]): Inst {
  const atLeast = (a: Inst, other: Inst) => b.op(op.foge, b.op(op.fabs, a), b.op(op.fabs, other));
  const byAxis = (onX: Inst, onY: Inst, onZ: Inst) =>
    b.select(b.and(atLeast(z, x), atLeast(z, y)), onZ, b.select(atLeast(y, x), onY, onX));
  const bySign = (of: Inst, negative: Inst, positive: Inst) =>
    b.select(b.op(op.folt, of, b.f32(0)), negative, positive);
  const minus = (value: Inst) => b.op(op.fneg, value);
  switch (part) {
    case CubePart.Face:
      return byAxis(bySign(x, b.f32(1), b.f32(0)), bySign(y, b.f32(3), b.f32(2)), bySign(z, b.f32(5), b.f32(4)));
    case CubePart.S:
      return byAxis(bySign(x, z, minus(z)), x, bySign(z, minus(x), x));
    case CubePart.T:
      return byAxis(minus(y), bySign(y, minus(z), z), minus(y));
    default:
      return b.op(op.fmul, byAxis(x, y, z), b.f32(2));
  }
}

/** The operands of a lookup by face, as those of a lookup by direction. There is a layer unless the code shows none. */
export function byDirection(b: Builder, operands: ImageOperands): ImageOperands {
  const [s, t, faceAndLayer] = componentsOf(b, operands.coordinates!) as [Inst, Inst, Inst];
  const [face, layer] = splitLayer(b, faceAndLayer);
  const layers = layer ? [layer] : [];
  const { gradientX, gradientY } = operands;
  if (!gradientX && isProjection(s, CubePart.S, face) && isProjection(t, CubePart.T, face)) {
    return { ...operands, coordinates: vectorOf(b, [...face.args, ...layers]) };
  }
  const centered = [s, t].map((coordinate) => b.op(op.fsub, coordinate, b.f32(FACE_CENTER)));
  const along = (gradient: Inst | undefined) => gradient && vectorOf(b, onFace(b, face, componentsOf(b, gradient), 0));
  const coordinates = vectorOf(b, [...onFace(b, face, centered, 0.5), ...layers]);
  return { ...operands, coordinates, gradientX: along(gradientX), gradientY: along(gradientY) };
}

const isPart = (value: Inst, part: number): boolean => value.op === amdOp.cubeProject && value.data === part;

function splitLayer(b: Builder, value: Inst): [face: Inst, layer?: Inst] {
  if (isPart(value, CubePart.Face)) return [value];
  const face =
    value.op === op.fma || value.op === op.fadd ? value.args.find((arg) => isPart(arg, CubePart.Face)) : undefined;
  const product = value.op === op.fma ? value : value.args.find((arg) => arg.op === op.fmul);
  if (face && product && hasBits(product.args[1]!, f32ToBits(LAYER_STEP))) return [face, product.args[0]!];
  const layer = b.op(op.floor, b.op(op.fmul, value, b.f32(1 / LAYER_STEP)));
  return [b.op(op.fsub, value, b.op(op.fmul, layer, b.f32(LAYER_STEP))), layer];
}

/** Whether a coordinate is `part / |ma| + 1.5` of the direction that gave the face. */
function isProjection(coordinate: Inst, part: number, face: Inst): boolean {
  if (coordinate.op !== op.fma && coordinate.op !== op.fadd) return false;
  const product = coordinate.op === op.fma ? coordinate : coordinate.args[0]!;
  if (!hasBits(coordinate.args.at(-1)!, f32ToBits(FACE_CENTER)) || (product.op !== op.fma && product.op !== op.fmul)) {
    return false;
  }
  const isOurs = (value: Inst | undefined, which: number) =>
    value !== undefined && isPart(value, which) && value.args.every((arg, index) => arg === face.args[index]);
  const isScale = (value: Inst) =>
    value.op === op.fdiv &&
    hasBits(value.args[0]!, f32ToBits(1)) &&
    value.args[1]!.op === op.fabs &&
    isOurs(value.args[1]!.args[0], CubePart.TwiceMajor);
  const [first, second] = product.args as [Inst, Inst];
  return (
    isPart(face, CubePart.Face) &&
    ((isOurs(first, part) && isScale(second)) || (isOurs(second, part) && isScale(first)))
  );
}

/** The vector that lies `major` along a face's axis, and `s` and `t` across it. */
function onFace(b: Builder, face: Inst, [s, t]: Inst[], major: number): Inst[] {
  const [out, back] = [b.f32(major), b.f32(-major)];
  const [minusS, minusT] = [b.op(op.fneg, s!), b.op(op.fneg, t!)];
  const faces = [
    [out, minusT, minusS],
    [back, minusT, s!],
    [s!, out, t!],
    [s!, back, minusT],
    [s!, minusT, out],
    [minusS, minusT, back],
  ];
  return faces.reduce((earlier, vector, index) => {
    const reached = b.op(op.foge, face, b.f32(index - 0.5));
    return vector.map((component, axis) => b.select(reached, component, earlier[axis]!));
  });
}
