/** The fragment shaders of the npm package gl-transitions, each part of the way from one picture to another. */
import { readFileSync } from "node:fs";
import { packagePath } from "../cache.js";
import { linkLegacyProgram } from "./legacy-glsl.js";
import { filledPicture, rectangle, type Scene } from "./scene.js";
import { patternTexture } from "./textures.js";
import { Uniforms } from "./uniforms.js";

export interface Transition {
  name: string;
  glsl: string;
  defaultParams: Record<string, number | boolean | number[] | null>;
}

const VERTEX = `
attribute vec4 corner;
varying vec2 placeOnScreen;
void main() {
  gl_Position = corner;
  placeOnScreen = 0.5 + 0.5 * corner.xy;
}`;

/** The package's contract: it calls two getters and reads two uniforms, and we call `transition`. */
export function fragmentSource(glsl: string): string {
  return `
varying vec2 placeOnScreen;
uniform sampler2D firstPicture, secondPicture;
uniform float progress, ratio;
vec4 getFromColor(vec2 place) { return texture2D(firstPicture, place); }
vec4 getToColor(vec2 place) { return texture2D(secondPicture, place); }
${glsl}
void main() { gl_FragColor = transition(placeOnScreen); }`;
}

export function transitions(): Transition[] {
  return JSON.parse(readFileSync(packagePath("gl-transitions", "gl-transitions.json"), "utf8"));
}

export function transitionScene(transition: Transition, width: number, height: number): Scene {
  const program = linkLegacyProgram(VERTEX, fragmentSource(transition.glsl));
  const uniforms = new Uniforms([program.fragment]);
  for (const [name, value] of Object.entries({ ...transition.defaultParams, progress: 0.43, ratio: width / height })) {
    uniforms.set(name, [value ?? []].flat().map(Number));
  }
  return {
    program,
    buffer: (resource) => uniforms.bytes(resource),
    texture: ({ name }) => patternTexture(name === "firstPicture" ? 0 : name === "secondPicture" ? 1 : 2),
    attributes: new Map([[0, rectangle(-1, -1, 2, 2)]]),
    draw: { topology: "triangle-strip", count: 4 },
    target: filledPicture(width, height, [0.2, 0.4, 0.6, 0.8]),
  };
}
