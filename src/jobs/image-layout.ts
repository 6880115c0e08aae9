/** Where the texels of an image lie when they are tightly packed. */
import { closest } from "fastest-levenshtein";
import type { Size3 } from "../guests/state.js";
import { badInput } from "../support/errors.js";
import type { ImageDescription } from "./descriptions.js";
import { LAYOUTS } from "./formats.js";

export interface FormatInfo {
  /** The VkFormat. */
  value: number;
  /** A block is one texel, except in compressed formats. */
  blockBytes: number;
  blockWidth: number;
  blockHeight: number;
}

export interface Level {
  size: Size3;
  offset: number;
  /** Of all its layers. */
  bytes: number;
}

const FORMATS = new Map<string, FormatInfo>();
for (const [name, first, blockBytes, blockWidth, blockHeight, encodings] of LAYOUTS) {
  for (const [index, encoding] of encodings.split(" ").entries()) {
    FORMATS.set(name.replace("*", encoding), { value: first + index, blockBytes, blockWidth, blockHeight });
  }
}

export function formatInfo(name: string): Readonly<FormatInfo> {
  const info = FORMATS.get(name);
  if (info) return info;
  const nearest = closest(name.toUpperCase(), [...FORMATS.keys()]);
  throw badInput(`there is no format "${name}"; the nearest is "${nearest}"`, {
    advice: "Formats are named as in Vulkan, without VK_FORMAT_.",
  });
}

export function isVulkanFormat(name: string): boolean {
  return FORMATS.has(name);
}

const NAMES = new Map([...FORMATS].map(([name, { value }]) => [value, name]));

export function vulkanFormatNamed(value: number): string | undefined {
  return NAMES.get(value);
}

export function isDepthFormat(name: string): boolean {
  return /^(X8_)?D\d/.test(name);
}

export function layerCount({ dimension, layers }: ImageDescription): number {
  return layers ?? (dimension.startsWith("cube") ? 6 : 1);
}

export function levelsOf(image: ImageDescription): Level[] {
  const { blockBytes, blockWidth, blockHeight } = formatInfo(image.format);
  let end = 0;
  return Array.from({ length: image.levels ?? 1 }, (_, level) => {
    const [width, height, depth] = image.size.map((length) => Math.max(1, length >> level)) as [number, number, number];
    const bytes =
      Math.ceil(width / blockWidth) * Math.ceil(height / blockHeight) * depth * layerCount(image) * blockBytes;
    end += bytes;
    return { size: [width, height, depth], offset: end - bytes, bytes };
  });
}

export function imageBytes(image: ImageDescription): number {
  return levelsOf(image).reduce((sum, level) => sum + level.bytes, 0);
}

/** Refuses a shape that no image can have, since a driver would crash on it rather than say so. */
export function checkImage(image: ImageDescription): void {
  const { dimension, size, levels = 1, samples = 1 } = image;
  const [width, height, depth] = size;
  const layers = layerCount(image);
  const cube = dimension.startsWith("cube");
  const rules: [broken: boolean, problem: string][] = [
    [dimension.startsWith("1d") && height > 1, "a height"],
    [dimension !== "3d" && depth > 1, "a depth"],
    [cube && width !== height, "faces that are not square"],
    [layers < 1 || (cube && layers % 6 !== 0), `${layers} layers`],
    [!dimension.endsWith("array") && layers !== (cube ? 6 : 1), `${layers} layers`],
    [levels < 1 || 2 ** (levels - 1) > Math.max(...size), `${levels} levels`],
    [samples > 1 && (levels > 1 || !dimension.startsWith("2d")), `${samples} samples`],
  ];
  const problem = rules.find(([broken]) => broken)?.[1];
  if (problem) throw badInput(`a ${dimension} image of ${size.join(" x ")} texels cannot have ${problem}`);
}
