/** Replays the `[test]` script of a vertex and fragment shader test, with any renderer. */
import type { DrawState, Topology } from "../../../src/jobs/descriptions.js";
import { formatsByLocation } from "../aco/compile.js";
import { LEGACY } from "../scenes/legacy-glsl.js";
import {
  filledPicture,
  floatAttribute,
  type Picture,
  type Program,
  rectangle,
  type Scene,
  toByte,
} from "../scenes/scene.js";
import { Uniforms } from "../scenes/uniforms.js";
import { readInterface } from "../spirv-interface.js";
import { numbersIn, parseComponent, parseVertexData, Unreplayable, type VertexColumn } from "./script-text.js";
import { TextureUnits } from "./script-textures.js";
import { type ShaderTest, sectionLines } from "./shader-test.js";

export type Renderer = (scene: Scene) => Picture;

const WINDOW = 250;
const DEFAULT_TOLERANCE = 3 / 256;
const TOPOLOGIES: Record<string, Topology> = {
  GL_POINTS: "points",
  GL_LINES: "lines",
  GL_LINE_STRIP: "line-strip",
  GL_TRIANGLES: "triangles",
  GL_TRIANGLE_STRIP: "triangle-strip",
  GL_TRIANGLE_FAN: "triangle-fan",
};
const POSITIONS = ["piglit_vertex", LEGACY.position];
const TEXTURE_COORDINATES = ["piglit_texcoord", LEGACY.texCoord];

/** The first probe that fails, in words. Throws `Unreplayable` for a script that cannot be replayed or probes nothing. */
export function replay(test: ShaderTest, program: Program, render: Renderer): string | undefined {
  const replayer = new Replayer(test, program, render);
  const lines = sectionLines(test, "test");
  if (!lines.some((line) => line.startsWith("draw")) || !lines.some((line) => line.includes("probe"))) {
    throw new Unreplayable("nothing is drawn and probed");
  }
  for (const line of lines) {
    const failure = replayer.execute(line.replace(/\s+/g, " "));
    if (failure) return failure;
  }
  return undefined;
}

class Replayer {
  private readonly uniforms: Uniforms;
  private readonly textures = new TextureUnits();
  /** The unit of each sampler, by its name with any subscript. */
  private readonly units = new Map<string, number>();
  private picture: Picture;
  private clearColor = [0, 0, 0, 0];
  private color = [1, 1, 1, 1];
  private tolerance = new Array<number>(4).fill(DEFAULT_TOLERANCE);

  constructor(
    private readonly test: ShaderTest,
    private readonly program: Program,
    private readonly render: Renderer,
  ) {
    const [width = WINDOW, height = WINDOW] = numbersIn(
      /^SIZE (.*)/m.exec(test.sections.get("require") ?? "")?.[1] ?? "",
    );
    this.picture = filledPicture(width, height, this.clearColor);
    this.uniforms = new Uniforms([program.vertex, program.fragment]);
    this.project([-1, 1, -1, 1], 1);
  }

  /** Earlier patterns win. A handler takes the pattern's groups, and may return a failure. */
  private readonly commands: readonly [RegExp, (...groups: string[]) => unknown][] = [
    [/^link success$/, () => undefined],
    // These are always on in Vulkan.
    [/^enable GL_(CLIP_PLANE\d|PROGRAM_POINT_SIZE)$/, () => undefined],
    [/^clear color (.*)/, (rest) => this.setColor("clearColor", rest)],
    [/^color (.*)/, (rest) => this.setColor("color", rest)],
    [/^tolerance (.*)/, (rest) => this.setColor("tolerance", rest)],
    [/^clear$/, () => this.clear()],
    [/^ortho$/, () => this.project([0, this.picture.width, 0, this.picture.height], -1)],
    [/^ortho (.*)/, (rest) => this.project(numbersIn(rest), -1)],
    [/^uniform (\w+) (\S+) (.*)/, (type, name, rest) => this.setUniform(type, name, rest)],
    [/^texture (.*)/, (rest) => this.textures.define(rest)],
    [/^texparameter \w+ (\w+) (\S+)$/, (name, value) => this.textures.setParameter(name, value)],
    [/^draw rect ortho (?:tex )?([-\d].*)/, (rest) => this.drawRectangle(this.fromPixels(numbersIn(rest)))],
    [/^draw rect (?:tex )?([-\d].*)/, (rest) => this.drawRectangle(numbersIn(rest))],
    [/^draw instanced rect (\d+) (.*)/, (count, rest) => this.drawRectangle(numbersIn(rest), Number(count))],
    [/^draw arrays (?:instanced )?(GL_\w+) (.*)/, (mode, rest) => this.drawArrays(mode, numbersIn(rest))],
    [/^(relative )?probe (all |rect |)rgba? ?([-\d(].*)/, (relative, area, rest) => this.probe(!!relative, area, rest)],
  ];

  execute(line: string): string | undefined {
    for (const [pattern, handler] of this.commands) {
      const match = pattern.exec(line);
      if (!match) continue;
      const result = handler(...match.slice(1));
      return typeof result === "string" ? result : undefined;
    }
    throw new Unreplayable(line.split(" ").slice(0, 2).join(" "));
  }

  private setColor(field: "clearColor" | "color" | "tolerance", text: string): void {
    this[field] = numbersIn(text);
  }

  private clear(): void {
    this.picture = filledPicture(this.picture.width, this.picture.height, this.clearColor);
  }

  private project([left = 0, right = 1, bottom = 0, top = 1]: readonly number[], depthScale: number): void {
    const [width, height] = [right - left, top - bottom];
    const shift = [-(right + left) / width, -(top + bottom) / height, 0, 1];
    this.uniforms.set(LEGACY.transform, [2 / width, 0, 0, 0, 0, 2 / height, 0, 0, 0, 0, depthScale, 0, ...shift]);
  }

  private setUniform(type: string, name: string, text: string): void {
    const components = text.split(/[ ;]+/).filter((word) => word !== "");
    const isFloat = /^(float|double|d?vec|d?mat)/.test(type);
    const count = [...(/(?:vec|mat)(.*)/.exec(type)?.[1] ?? "1").matchAll(/\d/g)].map(Number);
    const length = count[0]! * (type.includes("mat") ? count.at(-1)! : 1);
    const values = components.slice(0, length).map((word) => parseComponent(word, isFloat));
    if (!this.uniforms.set(name, values)) this.units.set(name, Number(values[0]));
  }

  private fromPixels([x = 0, y = 0, width = 0, height = 0, ...rest]: readonly number[]): number[] {
    const [scaleX, scaleY] = [2 / this.picture.width, 2 / this.picture.height];
    return [x * scaleX - 1, y * scaleY - 1, width * scaleX, height * scaleY, ...rest];
  }

  private drawRectangle(numbers: readonly number[], instances = 1): void {
    const [x = 0, y = 0, width = 0, height = 0, s = 0, t = 0, sWidth = 0, tHeight = 0] = numbers;
    const { inputs } = readInterface(this.program.vertex);
    // With no name that piglit knows, the position goes to whichever attribute comes first.
    const position = inputs.find(({ name }) => POSITIONS.includes(name)) ?? inputs[0];
    const columns = [
      { name: position?.name ?? "", slot: 0, bytes: rectangle(x, y, width, height) },
      ...TEXTURE_COORDINATES.map((name) => ({ name, slot: 0, bytes: rectangle(s, t, sWidth, tHeight) })),
    ];
    this.draw(columns, { topology: "triangle-strip", count: 4, instances });
  }

  private drawArrays(mode: string, [firstVertex = 0, count = 0, instances = 1]: readonly number[]): void {
    const topology = TOPOLOGIES[mode];
    if (!topology) throw new Unreplayable(mode);
    this.draw(parseVertexData(sectionLines(this.test, "vertex data")), { topology, firstVertex, count, instances });
  }

  private draw(columns: readonly VertexColumn[], draw: DrawState): void {
    const attributes = new Map<number, Uint8Array>();
    const vertices = (draw.firstVertex ?? 0) + draw.count;
    for (const input of readInterface(this.program.vertex).inputs) {
      if (/^d|64/.test(input.type)) throw new Unreplayable("64-bit vertex inputs");
      const constant = floatAttribute(new Array(vertices).fill(input.name === LEGACY.color ? this.color : []));
      for (const location of formatsByLocation([input]).keys()) {
        const column = columns.find(({ name, slot }) => name === input.name && input.location + slot === location);
        attributes.set(location, column?.bytes ?? constant);
      }
    }
    this.picture = this.render({
      program: this.program,
      buffer: (resource) => this.uniforms.bytes(resource),
      texture: ({ name, array }, element) =>
        this.textures.at(this.units.get(array ? `${name}[${element}]` : name) ?? 0),
      attributes,
      // Rows run upwards here, as in OpenGL, which turns Vulkan's sense of winding round.
      draw: { ...draw, depthMinusOneToOne: true, provokingLast: true, frontFace: "clockwise" },
      target: this.picture,
    });
  }

  private probe(relative: boolean, area: string, text: string): string | undefined {
    const { width, height, pixels } = this.picture;
    const numbers = numbersIn(text);
    const given = numbers.splice(0, area === "" ? 2 : area === "rect " ? 4 : 0);
    const scaled = given.map((value, axis) => Math.floor(relative ? value * (axis % 2 ? height : width) : value));
    const [left = 0, bottom = 0, columns = 1, rows = 1] = given.length > 0 ? scaled : [0, 0, width, height];
    for (let y = Math.min(bottom, height - 1); y < Math.min(bottom + rows, height); y++) {
      for (let x = Math.min(left, width - 1); x < Math.min(left + columns, width); x++) {
        const start = 4 * (y * width + x);
        for (let channel = 0; channel < Math.min(numbers.length, 4); channel++) {
          const error = Math.abs(toByte(pixels[start + channel]!) / 255 - numbers[channel]!);
          if (error <= this.tolerance[channel]!) continue;
          return `pixel (${x}, ${y}) is ${pixels.subarray(start, start + 4).join(" ")}, not ${numbers.join(" ")}`;
        }
      }
    }
    return undefined;
  }
}
