/** vkBasalt's post-processing effects, each drawn over the whole of a picture. */
import { packagePath } from "../cache.js";
import { embeddedSpirv } from "../embedded.js";
import { type Constants, specialise } from "../spirv-tools.js";
import { filledPicture, type Scene, type Texture } from "./scene.js";
import { paint, patternTexture } from "./textures.js";

/** In the order of the file. */
const MODULES =
  "cas deband dls triangle fxaa lut smaa-blend blend-vertex smaa-color smaa-luma edge-vertex smaa-neighbours neighbour-vertex";

const SIDE = 128;
const SCREEN = { 0: SIDE, 1: SIDE, 2: 1 / SIDE, 3: 1 / SIDE };
const LUT_SIDE = 8;

/** By fragment shader: its vertex shader, and the settings of both. */
const EFFECTS: Record<string, [vertex: string, Constants]> = {
  cas: ["triangle", {}],
  deband: ["triangle", { ...SCREEN, 4: 40, 5: 80, 6: 40, 7: 4 }],
  dls: ["triangle", {}],
  fxaa: ["triangle", { 3: SIDE, 4: SIDE }],
  lut: ["triangle", { 0: LUT_SIDE }],
  "smaa-blend": ["blend-vertex", SCREEN],
  "smaa-color": ["edge-vertex", SCREEN],
  "smaa-luma": ["edge-vertex", SCREEN],
  "smaa-neighbours": ["neighbour-vertex", SCREEN],
};

export const VKBASALT_NAMES = Object.keys(EFFECTS);

function texture(dimension: "2d" | "3d", size: [number, number, number], color: Parameters<typeof paint>[1]): Texture {
  return {
    ...patternTexture(0),
    description: { dimension, format: "R8G8B8A8_UNORM", size },
    texels: paint(size, color),
  };
}

/** Shapes with long straight edges and with slopes, along which the anti-aliasers search. */
const isInside = (x: number, y: number): boolean =>
  (Math.floor((x + (y > 64 ? y : y / 7)) / 21) + Math.floor(y / 27)) % 2 === 0;

function textureNamed(name: string, binding: number): Texture {
  const screen = (color: Parameters<typeof paint>[1]): Texture => texture("2d", [SIDE, SIDE, 1], color);
  if (name === "lut")
    return texture("3d", [LUT_SIDE, LUT_SIDE, LUT_SIDE], (x, y) => [y / 8, 1 - x / 8, (x * y) / 64, 1]);
  if (name === "edgesTex")
    return screen((x, y) =>
      [isInside(x - 1, y), isInside(x, y - 1), 0, 0].map((other, at) => Number(at < 2 && other !== isInside(x, y))),
    );
  if (/img/i.test(name))
    return screen((x, y) => (isInside(x, y) ? [0.9, 0.6 + x / 400, 0.8, 1] : [y / 500, 0.2, 0.3 - x / 600, 1]));
  return patternTexture(binding);
}

export function vkBasaltScene(name: string): Scene {
  const library = packagePath("vkbasalt", "usr/lib/x86_64-linux-gnu/vkbasalt/libvkbasalt.so");
  const modules = embeddedSpirv(library, MODULES.split(" "));
  const [vertex, constants] = EFFECTS[name]!;
  return {
    program: { vertex: specialise(modules[vertex]!, constants), fragment: specialise(modules[name]!, constants) },
    buffer: () => new Uint8Array(),
    texture: ({ name, binding }) => textureNamed(name, binding),
    attributes: new Map(),
    draw: { count: 3 },
    target: filledPicture(SIDE, SIDE, [0.2, 0.4, 0.6, 0.8]),
  };
}
