/** Passes over a picture that count its texels, each beside the same pass as it would be written for a larger picture. */
import { linkGlsl } from "../glslang.js";
import { Random } from "../random.js";
import { filledPicture, rectangle, type Scene, type Texture } from "./scene.js";
import { paint, patternTexture } from "./textures.js";

const SUM = (term: string): string =>
  `vec4(0); for (int y = -1; y <= 1; y++) for (int x = -1; x <= 1; x++) color += ${term} / 9.0`;

/** The guest's colour, and where that would not do, the one for a scale of S. `frame` is scaled, and `table` is not. */
const PASSES: Readonly<Record<string, readonly [guest: string, scaled?: string]>> = {
  copy: ["texelFetch(frame, pixel, 0)"],
  flip: ["texelFetch(frame, ivec2(pixel.x, size.y - 1 - pixel.y), 0)"],
  zoom: ["texelFetch(frame, ivec2(gl_FragCoord.xy * 0.5), 0)"],
  "fetch by size": ["texelFetch(frame, ivec2(floor(uv * vec2(size))), 0)"],
  "sample by size": ["textureLod(frame, gl_FragCoord.xy / vec2(size), 0.0)"],
  blur: [SUM("texelFetch(frame, pixel + ivec2(x, y), 0)"), SUM("texelFetch(frame, pixel + S * ivec2(x, y), 0)")],
  "blur by size": [
    SUM("textureLod(frame, uv + vec2(x, y) / vec2(size), 0.0)"),
    SUM("textureLod(frame, uv + S * vec2(x, y) / vec2(size), 0.0)"),
  ],
  offset: ["texelFetchOffset(frame, pixel, 0, ivec2(3, -2))", "texelFetch(frame, pixel + S * ivec2(3, -2), 0)"],
  clamp: [
    "texelFetch(frame, clamp(pixel + ivec2(5, -4), ivec2(0), size - 1), 0)",
    "texelFetch(frame, S * clamp(pixel / S + ivec2(5, -4), ivec2(0), size / S - 1) + pixel % S, 0)",
  ],
  "one texel": ["texelFetch(frame, ivec2(5, 9), 0)", "texelFetch(frame, S * ivec2(5, 9), 0)"],
  dither: [
    "texelFetch(frame, pixel, 0) * texelFetch(table, pixel & 15, 0)",
    "texelFetch(frame, pixel, 0) * texelFetch(table, pixel / S & 15, 0)",
  ],
  sizes: [
    "vec4(size, textureSize(table, 0).x, gl_FragCoord.x) / 256.0",
    "vec4(size / S, textureSize(table, 0).x, gl_FragCoord.x / S) / 256.0",
  ],
};

export const SCALED_PASSES = Object.keys(PASSES);

const VERTEX = `#version 450
layout(location = 0) in vec4 corner;
layout(location = 0) out vec2 uv;
void main() { gl_Position = corner; uv = corner.xy * 0.5 + 0.5; }`;

/** No two neighbours are alike, so that a fetch which is off by one shows. */
function noise(side: number): Texture {
  const random = new Random(side);
  const size = [side, side, 1] as const;
  const texels = paint(size, () => [random.fraction(), random.fraction(), random.fraction(), 1]);
  return { description: { dimension: "2d", format: "R8G8B8A8_UNORM", size }, texels, sampler: {} };
}

/** `side` is the guest's. With a `scale`, it is the pass as written for that, with its larger frame and target. */
export function scaledScene(name: string, side: number, scale?: number): Scene {
  const [guest, scaled = guest] = PASSES[name]!;
  const { vert, frag } = linkGlsl({
    vert: VERTEX,
    frag: `#version 450
#define S ${scale}
layout(binding = 0) uniform sampler2D frame;
layout(binding = 1) uniform sampler2D table;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
void main() {
ivec2 pixel = ivec2(gl_FragCoord.xy), size = textureSize(frame, 0);
color = ${scale ? scaled : guest};
}`,
  });
  const pixels = side * (scale ?? 1);
  const textures = [noise(pixels), patternTexture(0)];
  return {
    program: { vertex: vert, fragment: frag },
    buffer: () => new Uint8Array(),
    texture: ({ binding }) => textures[binding]!,
    attributes: new Map([[0, rectangle(-1, -1, 2, 2)]]),
    draw: { count: 4, topology: "triangle-strip" },
    target: filledPicture(pixels, pixels, [0.2, 0.4, 0.6, 0.8]),
  };
}
