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
import { onFace, projectOntoCube } from "../../../resources/images/cube.js";
import { amdOp, CubePart } from "../ops.js";

const FACE_CENTER = 1.5;
/** What a layer adds to the face. */
const LAYER_STEP = 8;

/** Lowers the projections that no lookup took back. */
export function lowerCubeProjections(fn: Func): void {
  rewriteOps(fn, amdOp.cubeProject, (inst, b) => {
    const { face, s, t, major } = projectOntoCube(b, inst.args);
    const part = amdOp.cubeProject.of(inst);
    if (part === CubePart.TwiceMajor) return b.op(op.fmul, major(), b.f32(2));
    return part === CubePart.Face ? face() : part === CubePart.S ? s() : t();
  });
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
