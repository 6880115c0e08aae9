/** glmark2's vertex and fragment pairs, drawn on a curved sheet with made-up uniforms. */
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { packagePath } from "../cache.js";
import { Random } from "../random.js";
import { elementCount, readInterface } from "../spirv-interface.js";
import { linkLegacyProgram } from "./legacy-glsl.js";
import { filledPicture, floatAttribute, grid, type Scene } from "./scene.js";
import { patternTexture } from "./textures.js";
import { Uniforms } from "./uniforms.js";

/** What glmark2's C++ puts before a shader, as far as it is constant. Pairs with `$MAIN$` holes do not build. */
const PRELUDE = `
#define HIGHP_OR_DEFAULT
#define MEDIUMP_OR_DEFAULT
const vec4 LightSourcePosition = vec4(20.0, 20.0, 10.0, 1.0);
const vec3 LightSourceHalfVector = vec3(0.408, 0.408, 0.816);
const vec4 MaterialDiffuse = vec4(0.7, 0.5, 0.3, 1.0);
const float TextureStepX = 0.0078125;
const float TextureStepY = 0.0078125;
const float RefractiveIndex = 1.2;
const vec4 LightColor = vec4(0.4, 0.4, 0.4, 1.0);
`;

const CELLS = 12;

function shaderPath(name: string, extension: string): string {
  return join(packagePath("glmark2-data", "usr/share/glmark2/shaders"), name + extension);
}

export function glmark2Pairs(): string[] {
  return readdirSync(shaderPath("", ""))
    .flatMap((file) => (file.endsWith(".frag") ? [file.slice(0, -".frag".length)] : []))
    .filter((name) => existsSync(shaderPath(name, ".vert")))
    .sort();
}

/** Throws a `Refusal` for a pair that is only a template. */
export function glmark2Scene(name: string, width: number, height: number): Scene {
  const source = (extension: string): string => PRELUDE + readFileSync(shaderPath(name, extension), "utf8");
  const program = linkLegacyProgram(source(".vert"), source(".frag"));
  const uniforms = new Uniforms([program.vertex, program.fragment]);
  const random = new Random(1);
  for (const member of uniforms.members()) {
    for (let element = 0; element < elementCount(member); element++) {
      // The terrain would otherwise be lifted past the far plane.
      const scale = member.name.includes("Displacement") ? 0.2 : 1;
      const value = madeUpValue(member.type, random).map((number) => scale * number);
      uniforms.set(member.array ? `${member.name}[${element}]` : member.name, value);
    }
  }
  const vertices = grid(CELLS).map(([x, y]) => [x / CELLS, y / CELLS] as const);
  const attributes = readInterface(program.vertex).inputs.map(
    ({ name, location }) => [location, floatAttribute(vertices.map(([u, v]) => attributeAt(name, u, v)))] as const,
  );
  return {
    program,
    buffer: (resource) => uniforms.bytes(resource),
    texture: ({ binding }) => patternTexture(binding),
    attributes: new Map(attributes),
    draw: { count: vertices.length, depthMinusOneToOne: true },
    target: filledPicture(width, height, [0.2, 0.4, 0.6, 0.8]),
  };
}

/** Matrices stay near the identity, so that the sheet stays in view, yet give it some perspective. */
function madeUpValue(type: string, random: Random): number[] {
  const size = Number(/\d$/.exec(type)?.[0] ?? 1);
  if (!type.includes("mat")) return Array.from({ length: size }, () => 0.2 + 0.7 * random.fraction());
  return Array.from({ length: size * size }, (_, i) => (i % (size + 1) === 0 ? 1 : 0.2 * random.fraction() - 0.1));
}

function attributeAt(name: string, u: number, v: number): number[] {
  const [x, y] = [1.8 * u - 0.9, 1.8 * v - 0.9];
  if (/normal/i.test(name)) return [0.7 * x, 0.7 * y, Math.sqrt(1 - 0.49 * (x * x + y * y))];
  if (/tangent/i.test(name)) return [Math.cos(x), 0.1, -Math.sin(x)];
  if (/coord|uv|color/i.test(name)) return [u, v, u * v];
  if (/^tvertex/.test(name)) return [Number(name.at(-1)) - 1, Number(name === "tvertex1") - 0.5, 0.2];
  return [x, y, 0.4 - 0.2 * (x * x + y * y)];
}
