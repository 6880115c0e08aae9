/** Images whose format the host lacks. It binds a view of their bits, and the shader converts. */
import {
  hostHasFormat,
  RAW_FORMATS,
  type TexelFormat,
  texelBytes,
  texelsAcross,
  texelTypeOf,
} from "../../host/texel-format.js";
import type { Builder } from "../../ir/builder.js";
import type { Inst } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import { unsupported } from "../../support/errors.js";
import { times } from "../../support/lists.js";
import { type ResourceContext, withLiteral } from "../context.js";
import { decodeTexel, IDENTITY_SELECTS, selectChannels } from "../texels.js";
import type { ImageAccess } from "./access.js";
import type { ImageView } from "./image-bindings.js";
import type { ImageKind } from "./kinds.js";

/** How the shader sees an image of a format. `readAs` is what a sampler makes of that. */
export function kindOfFormat(cx: ResourceContext, format: TexelFormat, storage: boolean, readAs = format): ImageKind {
  const kind = { texelType: texelTypeOf(readAs), format: readAs.name, bytes: texelBytes(format) };
  const hostHas = [format, readAs].every(({ name }) => hostHasFormat(name, cx.host.profile, storage));
  if (!hostHas) return { ...kind, guestFormat: format.name, converted: readAs };
  return readAs === format ? kind : { ...kind, guestFormat: format.name };
}

export function canConvert(format: TexelFormat, written: boolean): boolean {
  return format.channels.length > 0 && texelBytes(format) in RAW_FORMATS && !(written && texelsAcross(format) > 1);
}

export function cannotConvert(format: TexelFormat, chain: string, storage: boolean): Error {
  return unsupported(
    `the image at ${chain} has the format ${format.name}, which the host's ${storage ? "storage images" : "images"} lack and the shader cannot convert`,
    { advice: "Convert the image beforehand, and give its descriptor the new format." },
  );
}

/** What a view says of its format, where that is not simply the image's. */
export function statedFormat({ guestFormat, converted, format, bytes }: ImageKind): ImageView["stated"] {
  if (!guestFormat) return undefined;
  return {
    format: converted ? RAW_FORMATS[bytes]! : format,
    reinterpreted: true,
    guestFormat,
    ...(converted && { converted: true }),
  };
}

export function swizzlesInShader({ cx, image }: ImageAccess): boolean {
  return image !== undefined && cx.host.profile.basicSampling === true;
}

export function sampledView(access: ImageAccess, depth: boolean): ImageView {
  const { readAs, format } = access.use.kind;
  const kind = readAs ? { ...access.use.kind, format: readAs, guestFormat: format } : access.use.kind;
  const texelType = kind.converted ? "uint" : depth ? "float" : kind.texelType;
  const stated = swizzlesInShader(access) ? { ...statedFormat(kind), swizzled: true } : statedFormat(kind);
  return { shape: access.shape, texelType, depth, stated };
}

/** The components of a sampled view that is not converted. */
export function swizzled(b: Builder, access: ImageAccess, words: Inst[]): Inst[] {
  return swizzlesInShader(access)
    ? selectChannels(b, access.use.kind.texelType, words, access.image!.selects())
    : words;
}

/** A texel's coordinates in the view, whose texels may each hold several of the image's. */
export function inView(b: Builder, { use }: ImageAccess, [x, ...others]: Inst[]): Inst[] {
  return [withLiteral(b, op.lshr, x!, Math.log2(texelsAcross(use.kind.converted))), ...others];
}

/** The components of the texel in column `x`, from the words that the view gives. */
export function converted(b: Builder, access: ImageAccess, words: Inst[], x: Inst): Inst[] {
  const { use, image } = access;
  const { converted: format, texelType } = use.kind;
  if (!format) return swizzled(b, access, words);
  const across = texelsAcross(format);
  const channels = times(across, (which) => decodeTexel(b, format, words, which)).reduce((earlier, texel, which) => {
    const isThis = withLiteral(b, op.ieq, withLiteral(b, op.bitAnd, x, across - 1), which);
    return texel.map((channel, index) => b.select(isThis, channel, earlier[index]!));
  });
  return selectChannels(b, texelType, channels, image?.selects() ?? b.u32(use.kind.selects ?? IDENTITY_SELECTS));
}
