/** Maxwell's resources: constant banks, pointers, and handles into the pools of texture and sampler headers. */
import { op } from "../../ir/ops/index.js";
import type { ResourceContext } from "../../resources/context.js";
import { withLiteral } from "../../resources/context.js";
import type { StatedKind } from "../../resources/images/kinds.js";
import type { ResourceRules } from "../../resources/rules.js";
import { times } from "../../support/lists.js";
import {
  HEADER_WORDS,
  imageKindMasks,
  plainTexelBytes,
  readImageKind,
  readSwizzle,
  SWIZZLE_MASK,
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

function textureHeaderKind(
  { origins, state }: ResourceContext,
  handle: number,
  compares: boolean,
): StatedKind | undefined {
  if (state.texturePool === undefined) return undefined;
  const offset = origins.applyTo("mul", origins.applyTo("and", handle, TEXTURE_SLOT_MASK), 4 * HEADER_WORDS);
  const low = origins.apply("add", origins.host("texturePool.low"), offset);
  const high = origins.apply("add", origins.host("texturePool.high"), origins.apply("less", low, offset));
  const rows = times(HEADER_WORDS, (index) => origins.load([low, high], 4 * index));
  const first = origins.known(rows[0]!);
  if (!first) return undefined;
  const kind = readImageKind(
    imageKindMasks(first).map((mask, index) => mask && origins.specialize("texture header", rows[index]!, mask, 0)),
  );
  const comparisonSwizzle = compares
    ? readSwizzle([origins.specialize("swizzle", rows[0]!, SWIZZLE_MASK, 0)])
    : undefined;
  return { ...kind, comparisonSwizzle, bytes: plainTexelBytes(kind.format ?? "") };
}
