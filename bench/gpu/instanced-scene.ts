/** The draw that exercises kernels/instanced.vert. */
import { readFileSync } from "node:fs";
import { linkGlsl } from "../../tools/corpus/glslang.js";
import { Random } from "../../tools/corpus/random.js";
import { filledPicture, floatAttribute, type Scene } from "../../tools/corpus/scenes/scene.js";
import { patternTexture } from "../../tools/corpus/scenes/textures.js";
import { Uniforms } from "../../tools/corpus/scenes/uniforms.js";

/** A triangle that covers the centre of its own pixel and of no other. */
const CORNERS = [
  [0.1, 0.1],
  [0.9, 0.1],
  [0.5, 0.9],
];

export function kernelSource(file: string): string {
  return readFileSync(new URL(`../kernels/${file}`, import.meta.url), "utf8");
}

export function instancedScene(side: number): Scene {
  const { vert, frag } = linkGlsl({ vert: kernelSource("instanced.vert"), frag: kernelSource("instanced.frag") });
  const random = new Random(1);
  const uniforms = new Uniforms([vert]);
  uniforms.set("side", [side]);
  for (let index = 0; index < 64; index++) {
    uniforms.set(`bones[${index}]`, [...random.fractions(16)]);
    uniforms.set(`flags[${index}]`, [...random.words(4)]);
    uniforms.set(`lights[${index % 16}]`, [...random.fractions(4)]);
  }
  const corners = Array.from({ length: side }, (_, column) => CORNERS.map((corner) => [...corner, column])).flat();
  return {
    program: { vertex: vert, fragment: frag },
    buffer: (resource) => uniforms.bytes(resource),
    texture: () => patternTexture(0),
    attributes: new Map([
      [0, floatAttribute(corners)],
      [1, floatAttribute(corners.map(() => [...random.fractions(4)]))],
    ]),
    draw: { count: corners.length, instances: side },
    target: filledPicture(side, side, [0, 0, 0, 0]),
  };
}
