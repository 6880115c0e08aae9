/** Whether an image can be bound as a shader declares it. */
import { unsupported } from "../support/errors.js";
import type { DecodedImage, DescriptorReader } from "./descriptors.js";
import type { ImageResource } from "./reflection.js";
import { familyOf } from "./slots.js";
import {
  hostCompares,
  hostHasFormat,
  type MissingFormats,
  texelBytes,
  texelsAcross,
  texelTypeOf,
} from "./texel-format.js";

/** The view in which 64-bit atomics see a texel. */
export const WIDE_FORMAT = "R64_UINT";

/** Why it cannot. */
export function misfit(
  resource: ImageResource,
  storage: boolean,
  image: DecodedImage,
  descriptors: DescriptorReader,
  missing: MissingFormats,
): string | undefined {
  const { name, shape, texelType, format, guestFormat, reinterpreted, depth } = resource;
  if (familyOf(shape) !== familyOf(image.shape))
    return `${name} is used as a ${shape} image, but is a ${image.shape} one`;
  const actual = descriptors.texel(image.format)!;
  const unless = (fits: boolean, wanted: string): string | undefined =>
    fits ? undefined : `the format of ${name} is ${image.format}, not ${wanted}`;
  if (guestFormat) return unless(guestFormat === image.format, guestFormat);
  if (depth) return unless(hostCompares(image.format), "one that the host compares depths in");
  if (!hostHasFormat(image.format, missing, storage)) return unless(false, "one that the host has");
  if (reinterpreted) {
    const bytes = format === WIDE_FORMAT ? 8 : texelBytes(descriptors.texel(format!)!);
    return unless(texelBytes(actual) === bytes, format!);
  }
  const fits = texelTypeOf(actual) === texelType && (format ?? image.format) === image.format;
  return unless(fits, format ?? `one of ${texelType} texels`);
}

/** The image that the host binds: without what the shader does itself. */
export function asBound(
  { name, format, converted, swizzled }: ImageResource,
  image: DecodedImage,
  descriptors: DescriptorReader,
): DecodedImage {
  if (!converted) return swizzled ? { ...image, swizzle: "rgba" } : image;
  const across = texelsAcross(descriptors.texel(image.format));
  const [width, height, depth] = image.size;
  if (across > 1 && width % (across << (image.baseLevel + image.levels - 1)) !== 0) {
    throw unsupported(`${name} has the format ${image.format}, and a level whose width is no multiple of ${across}`);
  }
  const bits = format === WIDE_FORMAT ? "R32G32_UINT" : format!;
  return { ...image, format: bits, swizzle: "rgba", size: [width / across, height, depth] };
}
