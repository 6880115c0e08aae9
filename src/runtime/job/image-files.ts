/** Images as files. A picture shows level 0, with its layers or slices one below the other. */
import { PNG } from "pngjs";
import type { ReadContent } from "../../driver/state-file.js";
import type { Size3 } from "../../guests/state.js";
import { checkImage, imageBytes, isDepthFormat, layerCount, levelsOf } from "../../jobs/image-layout.js";
import { checkJobBytes, descriptionOf, type JobImage } from "../../jobs/job.js";
import { bytesOf, hasSignature, viewOf } from "../../support/bytes.js";
import { badInput } from "../../support/errors.js";
import { TexelCodec } from "../texels.js";
import type { ImageFields } from "./job-schema.js";

/** What converting costs for each texel: four doubles. */
const WORKING_BYTES = 32;

export function readImage(fields: ImageFields, read: ReadContent, defaultFormat = "R8G8B8A8_UNORM"): JobImage {
  const { dimension = "2d", format = defaultFormat, layers, levels, samples, swizzle, scale, texels } = fields;
  const { file, hex, words, floats, zeros } = fields;
  const given = (file ?? hex ?? words ?? floats ?? zeros) === undefined ? undefined : read(fields);
  const picture = given && hasSignature(given, "\x89PNG\r\n\x1a\n") ? decodePng(given, file) : undefined;
  const stacked = layers ?? (dimension.startsWith("cube") ? 6 : 1);
  const size: Size3 | undefined = fields.size ?? (picture && [picture.width, Math.ceil(picture.height / stacked), 1]);
  if (!size) throw badInput('an image needs a "size", unless it comes from a PNG file');

  const image: JobImage = { dimension, format, size, layers, levels, samples, swizzle, scale };
  const description = descriptionOf(image);
  checkImage(description);
  checkJobBytes(imageBytes(description));
  if (texels && texels.length % 4 !== 0) throw badInput('"texels" must hold four numbers for each texel');
  if (picture && picture.width !== size[0])
    throw badInput(`the picture is ${picture.width} wide, and its image ${size[0]}`, { file });
  if (picture)
    image.bytes = pictureCodec(format).encode(Float64Array.from(picture.data, (byte) => byte / pictureScale(format)));
  else image.bytes = texels ? new TexelCodec(format).encode(texels) : given;
  if (image.bytes && image.bytes.length !== imageBytes(description)) {
    throw badInput(
      `a ${dimension} image of ${size.join(" x ")} texels of ${format} takes ${imageBytes(description)} bytes, not ${image.bytes.length}`,
      {
        advice: "Check its size, layers, levels and format.",
      },
    );
  }
  return image;
}

/** The file that `path` should hold, by its extension. */
export function imageFile(image: JobImage, texels: Uint8Array, path: string): Uint8Array {
  if (/\.f32$/i.test(path)) return bytesOf(Float32Array.from(new TexelCodec(image.format).decode(texels)));
  return /\.png$/i.test(path) ? encodePng(image, texels) : texels;
}

function encodePng(image: JobImage, texels: Uint8Array): Uint8Array {
  const description = descriptionOf(image);
  const [width, height, depth] = image.size;
  const values = pictureCodec(image.format).decode(texels.subarray(0, levelsOf(description)[0]!.bytes));
  if (isDepthFormat(image.format))
    for (let red = 0; red < values.length; red += 4) values.fill(values[red]!, red, red + 3);
  const picture = new PNG({ width, height: height * depth * layerCount(description) });
  const scale = pictureScale(image.format);
  const hasAlpha = /A\d/.test(image.format);
  picture.data.set(Uint8ClampedArray.from(values, (value, i) => (i % 4 === 3 && !hasAlpha ? 255 : value * scale)));
  return PNG.sync.write(picture);
}

function decodePng(bytes: Uint8Array, file: string | undefined): PNG {
  const header = viewOf(bytes);
  if (bytes.length >= 24) checkJobBytes(header.getUint32(16) * header.getUint32(20) * WORKING_BYTES);
  try {
    return PNG.sync.read(Buffer.from(bytes));
  } catch (error) {
    throw badInput(`the PNG file is damaged: ${(error as Error).message}`, { file, advice: "Save it again." });
  }
}

/** A picture's bytes are already sRGB, and pass through unchanged. */
function pictureCodec(format: string): TexelCodec {
  return new TexelCodec(format.replace("_SRGB", "_UNORM"));
}

/** In an integer format a byte is the value itself; in any other, 255 is 1. */
function pictureScale(format: string): number {
  return /_[US]INT/.test(format) ? 1 : 255;
}
