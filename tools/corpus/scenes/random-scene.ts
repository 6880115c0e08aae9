/**
 * Random vertex and fragment shaders that mix divergent flow with sampling, derivatives and discards. Integers alone
 * steer them, so that no compiler's rounding can change a branch.
 */
import { bytesOf } from "../bytes.js";
import { linkGlsl } from "../glslang.js";
import { Random } from "../random.js";
import { filledPicture, floatAttribute, grid, type Picture, type Scene } from "./scene.js";
import { patternTexture } from "./textures.js";

const SIDE = 32;
const CELLS = 4;
const MAX_DEPTH = 3;
const STATEMENTS = 14;

const SHARED = `#version 450
#extension GL_EXT_nonuniform_qualifier : require
layout(binding = 0) uniform Settings { uvec4 words[8]; };
layout(binding = 1) uniform sampler2D first;
layout(binding = 2) uniform sampler2D second;
layout(binding = 3) uniform sampler2D several[3];
#define WORD(i) words[(i) >> 2 & 7u][(i) & 3u]
`;

/** Writes the statements of one stage, which work on the word `h`, the colour `c` and the coordinates `uv`. */
class Writer {
  private left = STATEMENTS;
  private loops = 0;
  /** A discard or a return has been written, after which a quad may lack lanes. */
  private quadsAreBroken: boolean;

  constructor(
    private readonly random: Random,
    private readonly isFragment: boolean,
  ) {
    this.quadsAreBroken = !isFragment;
  }

  body(): string {
    const lines: string[] = [];
    while (this.left > 0) lines.push(this.statement(0, false, false));
    return lines.join("\n");
  }

  private pick<Item>(...items: Item[]): Item {
    return this.random.pick(items);
  }

  private uniformWord(): string {
    return `WORD(${this.random.between(0, 31)}u)`;
  }

  private place(): string {
    return this.pick("uv", "uv.yx", "(uv * 0.7 + 0.1)", "(0.5 * uv + 0.03 * float(h & 7u))");
  }

  private block(depth: number, diverged: boolean, inLoop: boolean): string {
    const count = this.random.between(1, 3);
    return `{ ${Array.from({ length: count }, () => this.statement(depth + 1, diverged, inLoop)).join(" ")} }`;
  }

  private statement(depth: number, diverged: boolean, inLoop: boolean): string {
    const roll = this.random.between(0, 9);
    if (this.left-- <= 0 || depth === MAX_DEPTH || roll < 5) return this.work(diverged || inLoop);
    if (roll === 5) return this.exit(inLoop);
    const varies = this.random.between(0, 2) > 0;
    const word = varies ? `(h >> ${this.random.between(0, 11)})` : this.uniformWord();
    const inner = (loop = inLoop): string => this.block(depth, diverged || varies, loop);
    if (roll === 6) {
      const i = `i${this.loops++}`;
      return `for (uint ${i} = ${word} & 3u; ${i} < 4u; ${i}++) { h += ${i}; ${inner(true)} }`;
    }
    if (roll === 7) {
      return `switch (${word} % 5u) { case 0u: ${inner(false)} break; case 1u: ${inner(false)} default: ${this.work(true)} }`;
    }
    return `if ((${word} & 1u) == 0u) ${inner()}${roll === 8 ? ` else ${inner()}` : ""}`;
  }

  private exit(inLoop: boolean): string {
    const stage = this.isFragment ? ["discard;", "demote;"] : [];
    const exit = this.pick("{ FINISH; return; }", ...stage, ...(inLoop ? ["break;", "continue;"] : []));
    this.quadsAreBroken ||= exit === "discard;" || exit.includes("return");
    return `if ((h >> ${this.random.between(0, 7)}) % 7u == 0u) ${exit}`;
  }

  private work(mayLackLanes: boolean): string {
    const place = this.place();
    const image = this.pick("first", "second", "several[nonuniformEXT(h % 3u)]", `several[${this.uniformWord()} % 3u]`);
    const colors = [
      `textureLod(${image}, ${place}, 0.0)`,
      `texelFetch(${image}, ivec2(h & 127u, h >> 7 & 127u), 0)`,
      `textureLodOffset(${image}, ${place}, 0.0, ivec2(3, -2))`,
      `vec4(textureSize(${image}, 0), 9, 70) / 200.0`,
      "unpackUnorm4x8(WORD(h))",
      "kept[h & 3u]",
    ];
    if (!mayLackLanes && !this.quadsAreBroken) {
      const implicit = `texture(${this.pick("first", "second")}, ${place})`;
      colors.push(implicit, implicit, "vec4(dFdxFine(c.xy), dFdyFine(c.zw)) + 0.5", "vec4(fwidthFine(uv) * 9.0, c.xy)");
    }
    return this.pick(
      `h = h * ${2 * this.random.between(0, 998) + 1}u + ${this.uniformWord()}; h ^= h >> 11;`,
      "kept[h >> 3 & 3u] = c.yzwx;",
      `c = mix(c, ${this.pick(...colors)}, 0.4);`,
      `c = mix(c, ${this.pick(...colors)}, 0.6);`,
    );
  }
}

const KEPT = "vec4 kept[4] = vec4[](vec4(0.1), vec4(0.9), c, c.wzyx);";

function vertexSource(random: Random): string {
  return `${SHARED}
layout(location = 0) in vec4 corner;
layout(location = 0) out vec2 place;
layout(location = 1) out vec4 tint;
layout(location = 2) flat out uint salt;
#define FINISH gl_Position = corner; place = uv; tint = c; salt = h
void main() {
uint h = uint(gl_VertexIndex / 3) * 2654435761u;
vec2 uv = corner.xy * 0.45 + 0.5;
vec4 c = vec4(uv, 0.3, 0.8);
${KEPT}
${new Writer(random, false).body()}
FINISH;
}`;
}

function fragmentSource(random: Random): string {
  return `${SHARED}#extension GL_EXT_demote_to_helper_invocation : require
layout(location = 0) in vec2 place;
layout(location = 1) in vec4 tint;
layout(location = 2) flat in uint salt;
layout(location = 0) out vec4 color;
#define FINISH color = mix(c, unpackUnorm4x8(h), 0.3)
void main() {
uint h = (salt + uint(gl_FragCoord.x) * 73u + uint(gl_FragCoord.y) * 9277u) * 40503u >> 5;
vec2 uv = place;
vec4 c = tint;
${KEPT}
${new Writer(random, true).body()}
FINISH;
}`;
}

/** The picture without the quads that an edge between two triangles cuts, which have helper lanes from the start. */
export function wholeQuads(picture: Picture): Picture {
  const quadsInCell = SIDE / CELLS / 2;
  const isCut = (pixel: number): boolean =>
    (((pixel % SIDE) >> 1) + (Math.floor(pixel / SIDE) >> 1)) % quadsInCell === quadsInCell - 1;
  const pixels = picture.pixels.filter((_, at) => !isCut(at >> 2));
  return { width: pixels.length / 4, height: 1, pixels };
}

export function randomScene(seed: number): Scene {
  const random = new Random(seed + 1);
  const { vert, frag } = linkGlsl({ vert: vertexSource(random), frag: fragmentSource(random) });
  const settings = bytesOf(random.words(32));
  const corners = grid(CELLS).map((corner) => corner.map((at) => (2 * at) / CELLS - 1));
  return {
    program: { vertex: vert, fragment: frag },
    buffer: () => settings,
    texture: ({ binding }, element) => patternTexture(binding + element),
    attributes: new Map([[0, floatAttribute(corners)]]),
    draw: { count: corners.length },
    target: filledPicture(SIDE, SIDE, [0.2, 0.4, 0.6, 0.8]),
  };
}
