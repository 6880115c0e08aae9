/** What the headers behind a handle make of an access. Whatever is read of them, the output is specialised on. */
import type { Field } from "../../../host/descriptors.js";
import { hostHasFormat, type TexelFormat, texelBytes, texelsAcross } from "../../../host/texel-format.js";
import type { Builder } from "../../../ir/builder.js";
import { isVulkanFormat } from "../../../jobs/image-layout.js";
import type { ResourceContext } from "../../../resources/context.js";
import { canConvert, cannotConvert } from "../../../resources/images/conversion.js";
import type { HandleUse, ImageKind } from "../../../resources/images/kinds.js";
import type { OriginTable } from "../../../resources/trace/origin-table.js";
import { badInput, unsupported } from "../../../support/errors.js";
import { times } from "../../../support/lists.js";
import type { CommonState } from "../../state.js";
import { describeSampler, describeTexture, selectsOf } from "./filter.js";
import {
  HEADER_WORDS,
  imageKindMasks,
  read,
  readFormat,
  readImageKind,
  readSwizzle,
  SAMPLER,
  SWIZZLE_MASK,
  TEXTURE,
  TEXTURE_SLOT_BITS,
  TEXTURE_SLOT_MASK,
} from "./headers.js";
import { HOSTS_LAYOUT, hasAspects } from "./layouts.js";

/** The origins of the words of a header, unless the state lacks it. */
function headerIn(
  { origins, state }: Pick<ResourceContext, "origins" | "state">,
  pool: "texturePool" | "samplerPool",
  slot: number,
): number[] | undefined {
  if (state[pool] === undefined) return undefined;
  const offset = origins.applyTo("mul", slot, 4 * HEADER_WORDS);
  const low = origins.apply("add", origins.host(`${pool}.low`), offset);
  const high = origins.apply("add", origins.host(`${pool}.high`), origins.apply("less", low, offset));
  const rows = times(HEADER_WORDS, (index) => origins.load([low, high], 4 * index));
  const head = rows.slice(0, 2);
  if (head.some((row) => origins.known(row))) return rows;
  // What is guessed for an empty slot, or for one that is not mapped, must not outlast it.
  const watched = head.every((row) => origins.known(row) === 0)
    ? head
    : origins.known(slot) === undefined
      ? []
      : [slot];
  for (const row of watched)
    origins.specialize(pool === "texturePool" ? "texture header" : "sampler header", row, -1, 0);
  return undefined;
}

/** The low word of a texture's address, or its slot where the state has no pool. */
export function texturePlace(origins: OriginTable, state: CommonState, handle: number): number {
  const slot = origins.applyTo("and", handle, TEXTURE_SLOT_MASK);
  return headerIn({ origins, state }, "texturePool", slot)?.[1] ?? slot;
}

/** A field of a header, which the output depends on from now on. */
function fixed({ origins }: ResourceContext, name: string, rows: readonly number[], [word, at, width]: Field): number {
  return origins.specialize(name, rows[word]!, (2 ** width - 1) << at, 0) >>> at;
}

/** A host without ASTC, ETC2 or 24-bit depths unpacks them into another format, which no shader can tell. */
function hostLacks({ host: { profile } }: ResourceContext, { name, channels }: TexelFormat, storage: boolean): boolean {
  if (channels.length === 0 && !storage && /_BLOCK$|_D24_/.test(name))
    return profile.missingFormats?.includes(name) ?? false;
  return !isVulkanFormat(name) || !hostHasFormat(name, profile, storage);
}

/** Texels that share their bits must fill each level's rows. */
function checkWidth(cx: ResourceContext, rows: readonly number[], { name }: TexelFormat, chain: string): void {
  const bits = 1 + fixed(cx, "texture header", rows, TEXTURE.lastLevel);
  if (fixed(cx, "texture header", rows, [TEXTURE.lastX[0], 0, bits]) === 2 ** bits - 1) return;
  throw unsupported(`the image at ${chain} has the format ${name}, and a level whose width is odd`);
}

export function textureHeaderKind(cx: ResourceContext, handle: number, use: HandleUse): ImageKind | undefined {
  const { origins } = cx;
  const rows = headerIn(cx, "texturePool", origins.applyTo("and", handle, TEXTURE_SLOT_MASK));
  const first = rows && origins.known(rows[0]!);
  if (!first) return undefined;
  const words = imageKindMasks(first).map(
    (mask, index) => mask && origins.specialize("texture header", rows[index]!, mask, 0),
  );
  const swizzle = (): string => readSwizzle([origins.specialize("swizzle", rows[0]!, SWIZZLE_MASK, 0)]);
  const isSrgb = (): boolean => fixed(cx, "texture header", rows, TEXTURE.srgb) !== 0;
  const stated = readImageKind(words);
  const layout = read(words, TEXTURE.layout);
  const linear = readFormat(words, false);
  const kind: ImageKind = {
    ...stated,
    format: stated.format ?? `number ${layout}`,
    comparisonSwizzle: use.compares ? swizzle() : undefined,
    bytes: linear ? texelBytes(linear) : 0,
    isGuess: layout === HOSTS_LAYOUT,
  };

  const sampler = headerIn(cx, "samplerPool", origins.applyTo("shr", handle, TEXTURE_SLOT_BITS));
  const says = (field: keyof typeof SAMPLER): boolean =>
    sampler !== undefined && fixed(cx, "sampler header", sampler, SAMPLER[field]) !== 0;
  kind.unnormalized ||= says("countsTexels");
  const skipsGamma = sampler && stated.format?.includes("_UNORM") && !says("decodesSrgb");
  if (skipsGamma && isSrgb())
    Object.assign(kind, { readAs: kind.format, format: kind.format.replace("_UNORM", "_SRGB") });

  const { view } = use;
  const chain = origins.describe(handle);
  if (view && !stated.format && !hasAspects(layout) && layout !== HOSTS_LAYOUT) {
    throw unsupported(`the image at ${chain} has the layout ${layout}, or a type of channel, that is not known`);
  }
  if (view && linear && stated.format && view !== "bits") {
    const storage = view !== "sampled";
    const lacks = (format: TexelFormat): boolean => hostLacks(cx, format, storage);
    const gamma = storage || skipsGamma ? linear : readFormat(words, true)!;
    const format = gamma.name !== linear.name && [linear, gamma].some(lacks) && isSrgb() ? gamma : linear;
    if (lacks(format)) {
      if (!canConvert(format, view === "written")) throw cannotConvert(format, chain, storage);
      if (texelsAcross(format) > 1) checkWidth(cx, rows, format, chain);
      Object.assign(kind, { readAs: undefined, guestFormat: format.name, converted: format });
      if (!storage) kind.selects = selectsOf(swizzle());
    }
  }
  if (kind.converted && use.filter && !sampler) {
    throw badInput(`the shader must filter the ${kind.guestFormat} image at ${chain}, and its sampler was not given`, {
      advice: "Give `samplerPool`, with the sampler's header in `memory`.",
    });
  }
  if (sampler && (says("reduction") || use.filter === "shader" || (use.filter && kind.converted))) {
    const whole = sampler.map((row) => origins.specialize("sampler header", row, -1, 0));
    const sources = swizzle();
    const parts = (b: Builder) => ({
      image: describeTexture(b, sources, stated.format),
      sampler: describeSampler(b, whole, kind.unnormalized!),
    });
    kind.filter = { words: [...whole, selectsOf(sources), Number(stated.format?.includes("FLOAT"))], parts };
  }
  return kind;
}
