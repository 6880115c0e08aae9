/** Between directions and the faces of a cube, which all APIs lay out alike. */
import type { Builder } from "../../ir/builder.js";
import type { Inst } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";

/** A vector in the frame of a face: across it, and outward. */
export interface OnFace {
  face: () => Inst;
  s: () => Inst;
  t: () => Inst;
  /** With its sign. */
  major: () => Inst;
}

/** The face that a direction meets, and `vector` in its frame. Ties go to z, then to y. */
export function projectOntoCube(b: Builder, direction: readonly Inst[], vector = direction): OnFace {
  const [x, y, z] = direction as [Inst, Inst, Inst];
  const [u, v, w] = vector as [Inst, Inst, Inst];
  const atLeast = (a: Inst, other: Inst) => b.op(op.foge, b.op(op.fabs, a), b.op(op.fabs, other));
  const byAxis = (onX: Inst, onY: Inst, onZ: Inst) =>
    b.select(b.and(atLeast(z, x), atLeast(z, y)), onZ, b.select(atLeast(y, x), onY, onX));
  const bySign = (of: Inst, negative: Inst, positive: Inst) =>
    b.select(b.op(op.folt, of, b.f32(0)), negative, positive);
  const minus = (value: Inst) => b.op(op.fneg, value);
  return {
    face: () => byAxis(bySign(x, b.f32(1), b.f32(0)), bySign(y, b.f32(3), b.f32(2)), bySign(z, b.f32(5), b.f32(4))),
    s: () => byAxis(bySign(x, w, minus(w)), u, bySign(z, minus(u), u)),
    t: () => byAxis(minus(v), bySign(y, minus(w), w), minus(v)),
    major: () => byAxis(u, v, w),
  };
}

/** The vector that lies `major` along a face's axis, and `s` and `t` across it. */
export function onFace(b: Builder, face: Inst, [s, t]: Inst[], major: number): Inst[] {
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
