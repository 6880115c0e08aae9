/** Between directions and the faces of a cube, by the table in Vulkan's "Cube Map Face Selection". */

/** For each face, the axis and sign of s, then those of t. Face 2n looks along +n, and face 2n + 1 along -n. */
const FACES = [
  [2, -1, 1, -1],
  [2, 1, 1, -1],
  [0, 1, 2, 1],
  [0, 1, 2, -1],
  [0, 1, 1, -1],
  [0, -1, 1, -1],
] as const;

export function faceOf(direction: readonly number[]): number {
  const [x = 0, y = 0, z = 0] = direction.map(Math.abs);
  const axis = z >= x && z >= y ? 2 : y >= x ? 1 : 0;
  return 2 * axis + Number(direction[axis]! < 0);
}

/** Where a direction meets the plane of a face. The face itself runs from 0 to 1. */
export function projectOnto(face: number, direction: readonly number[]): number[] {
  const [sAxis, sSign, tAxis, tSign] = FACES[face]!;
  const major = Math.abs(direction[face >> 1]!);
  return [sSign * direction[sAxis]!, tSign * direction[tAxis]!].map((along) => (along / major + 1) / 2);
}

/** The face and texel that a position stands for, which may lie just past an edge of `face`. */
export function acrossEdge(face: number, position: readonly number[], size: number): [number, number[]] {
  const [sAxis, sSign, tAxis, tSign] = FACES[face]!;
  const direction = [0, 0, 0];
  direction[face >> 1] = face & 1 ? -1 : 1;
  direction[sAxis] = sSign * ((2 * position[0]! + 1) / size - 1);
  direction[tAxis] = tSign * ((2 * position[1]! + 1) / size - 1);
  const next = faceOf(direction);
  return [next, [...projectOnto(next, direction).map((along) => Math.min(Math.floor(along * size), size - 1)), 0]];
}
