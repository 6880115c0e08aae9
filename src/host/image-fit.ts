/** Whether an image can be bound as a shader declares it. */
import { formatInfo } from "../jobs/image-layout.js";
import type { ImageResource, ImageShape } from "./reflection.js";
import {
  hostCompares,
  hostHasFormat,
  type MissingFormats,
  type TexelFormat,
  texelBytes,
  texelTypeOf,
} from "./texel-format.js";

/** The view in which 64-bit atomics see a texel. */
export const WIDE_FORMAT = "R64_UINT";

/** Shapes of one family are views of the same kind of image. */
export function familyOf(shape: ImageShape): string {
  return shape.replace("-array", "").replace("cube", "2d");
}

/** What the format would have to be, where it will not do. */
export function formatWanted(
  { texelType, format, guestFormat, reinterpreted, depth }: ImageResource,
  storage: boolean,
  actual: TexelFormat,
  missing: MissingFormats,
): string | undefined {
  const unless = (fits: boolean, wanted: string): string | undefined => (fits ? undefined : wanted);
  if (guestFormat) return unless(guestFormat === actual.name, guestFormat);
  if (depth) return unless(hostCompares(actual.name), "one that the host compares depths in");
  if (!hostHasFormat(actual.name, missing, storage)) return "one that the host has";
  if (reinterpreted) return unless(texelBytes(actual) === formatInfo(format!).blockBytes, format!);
  const fits = texelTypeOf(actual) === texelType && (format ?? actual.name) === actual.name;
  return unless(fits, format ?? `one of ${texelType} texels`);
}
