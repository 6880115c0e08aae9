/** Maxwell's resources: constant banks, pointers, and handles into the pools of texture and sampler headers. */
import type { Field } from "../../host/descriptors.js";
import type { Builder } from "../../ir/builder.js";
import { op } from "../../ir/ops/index.js";
import type { ResourceContext } from "../../resources/context.js";
import { withLiteral } from "../../resources/context.js";
import type { ImageKind } from "../../resources/images/kinds.js";
import type { ResourceRules } from "../../resources/rules.js";
import { times } from "../../support/lists.js";
import { describeSampler, describeTexture } from "./descriptors/filter.js";
import {
  HEADER_WORDS,
  imageKindMasks,
  plainTexelBytes,
  readImageKind,
  readSwizzle,
  SAMPLER,
  SWIZZLE_MASK,
  TEXTURE,
  TEXTURE_SLOT_BITS,
  TEXTURE_SLOT_MASK,
} from "./descriptors/headers.js";

const BANKS = 18;

export const RESOURCE_RULES: ResourceRules = {
  alignsAccesses: true,
  scratchField: "localBytes",
  banks: { bytes: 0x1_0000, count: (stage) => (stage === "compute" ? 8 : BANKS), most: BANKS, sizeAfterAddress: 8 },
  images: {
    handleKind: textureHeaderKind,
    poolIndex: (b, handle, role) =>
      role === "image"
        ? withLiteral(b, op.bitAnd, handle, TEXTURE_SLOT_MASK)
        : withLiteral(b, op.lshr, handle, TEXTURE_SLOT_BITS),
  },
};

/** The origins of the words of a header, unless the state lacks it. */
function headerIn(
  { origins, state }: ResourceContext,
  pool: "texturePool" | "samplerPool",
  slot: number,
): number[] | undefined {
  if (state[pool] === undefined) return undefined;
  const offset = origins.applyTo("mul", slot, 4 * HEADER_WORDS);
  const low = origins.apply("add", origins.host(`${pool}.low`), offset);
  const high = origins.apply("add", origins.host(`${pool}.high`), origins.apply("less", low, offset));
  const rows = times(HEADER_WORDS, (index) => origins.load([low, high], 4 * index));
  return origins.known(rows[0]!) || origins.known(rows[1]!) ? rows : undefined;
}

/** A field of a header, which the output depends on from now on. */
function fixed({ origins }: ResourceContext, name: string, rows: readonly number[], [word, at, width]: Field): number {
  return origins.specialize(name, rows[word]!, (2 ** width - 1) << at, 0) >>> at;
}

function textureHeaderKind(cx: ResourceContext, handle: number, compares: boolean): ImageKind | undefined {
  const { origins } = cx;
  const rows = headerIn(cx, "texturePool", origins.applyTo("and", handle, TEXTURE_SLOT_MASK));
  const first = rows && origins.known(rows[0]!);
  if (!first) return undefined;
  const words = imageKindMasks(first).map(
    (mask, index) => mask && origins.specialize("texture header", rows[index]!, mask, 0),
  );
  const swizzle = (): string => readSwizzle([origins.specialize("swizzle", rows[0]!, SWIZZLE_MASK, 0)]);
  const read = readImageKind(words);
  const kind: ImageKind = {
    ...read,
    format: read.format ?? `number ${first & 0x7f}`,
    comparisonSwizzle: compares ? swizzle() : undefined,
    bytes: plainTexelBytes(read.format ?? ""),
  };

  const sampler = headerIn(cx, "samplerPool", origins.applyTo("shr", handle, TEXTURE_SLOT_BITS));
  if (!sampler) return kind;
  const says = (field: keyof typeof SAMPLER): boolean => fixed(cx, "sampler header", sampler, SAMPLER[field]) !== 0;
  const unnormalized = read.unnormalized || says("countsTexels");
  if (read.format?.includes("_UNORM") && !says("decodesSrgb") && fixed(cx, "texture header", rows, TEXTURE.srgb)) {
    Object.assign(kind, { readAs: read.format, format: read.format.replace("_UNORM", "_SRGB") });
  }
  if (says("reduction")) {
    const whole = sampler.map((row) => origins.specialize("sampler header", row, -1, 0));
    const parts = (b: Builder) => ({
      image: describeTexture(b, swizzle(), read.format),
      sampler: describeSampler(b, whole, unnormalized),
    });
    kind.filter = { words: whole, parts };
  }
  return { ...kind, unnormalized };
}
