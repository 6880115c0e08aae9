/** Where NVN and deko3d put what a shader's source binds, and so what to call it. */
import { hex } from "../../../support/bytes.js";
import type { Names } from "../../guest.js";
import type { Stage } from "../../state.js";

type Kind = "uniforms" | "texture" | "image" | "storage";

export interface Convention {
  textureBank: number;
  /** How many bindings of a kind there are, and the place of each. */
  bindings: Partial<Record<Kind, readonly [count: number, place: (index: number, stage: Stage) => string]>>;
  /** The offset in bank 0 of the base vertex, which the base instance and the draw's index follow. */
  drawWords: number;
}

export const bankPlace = (bank: number, offset?: number): string =>
  `c[${bank}]${offset === undefined ? "" : `[${hex(offset)}]`}`;

const NVN_BASE: Record<Stage, number> = {
  vertex: 0x110,
  "tess-control": 0x210,
  "tess-evaluation": 0x310,
  geometry: 0x410,
  fragment: 0x510,
  compute: 0x310,
};

const DEKO3D_BASE: Record<Stage, number> = {
  vertex: 0x010,
  "tess-control": 0x1b0,
  "tess-evaluation": 0x350,
  geometry: 0x4f0,
  fragment: 0x690,
  compute: 0x0a0,
};

export const NVN: Convention = {
  textureBank: 2,
  bindings: {
    uniforms: [14, (index) => bankPlace(3 + index)],
    texture: [32, (index) => bankPlace(2, 0x20 + 8 * index)],
    storage: [16, (index, stage) => bankPlace(0, NVN_BASE[stage] + 16 * index)],
  },
  drawWords: 0x640,
};

export const DEKO3D: Convention = {
  textureBank: 0,
  bindings: {
    uniforms: [16, (index) => bankPlace(2 + index)],
    texture: [32, (index, stage) => bankPlace(0, DEKO3D_BASE[stage] + 4 * index)],
    image: [8, (index, stage) => bankPlace(0, DEKO3D_BASE[stage] + 0x80 + 4 * index)],
    storage: [16, (index, stage) => bankPlace(0, DEKO3D_BASE[stage] + 0xa0 + 16 * index)],
  },
  drawWords: 0,
};

/** Undefined for a slot that is unused, or that the convention lacks. */
export function placeOf({ bindings }: Convention, kind: Kind, slot: number, stage: Stage): string | undefined {
  const [count = 0, place] = bindings[kind] ?? [];
  return slot >= 0 && slot < count ? place!(slot, stage) : undefined;
}

/** `uniforms3` is the source's uniform buffer 3. */
export function conventionalNames({ bindings, drawWords }: Convention, stage: Stage): Names {
  const names: Names = { [bankPlace(0)]: "driver", [bankPlace(1)]: "literals" };
  for (const [kind, [count, place]] of Object.entries(bindings))
    for (let index = 0; index < count; index++) names[place(index, stage)] = `${kind}${index}`;
  if (stage !== "vertex") return names;
  for (const [index, name] of ["baseVertex", "baseInstance", "drawIndex"].entries())
    names[bankPlace(0, drawWords + 4 * index)] = name;
  return names;
}
