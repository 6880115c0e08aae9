/** Maxwell's resources: constant banks, pointers, and handles into the pools of texture and sampler headers. */
import { op } from "../../ir/ops/index.js";
import { withLiteral } from "../../resources/context.js";
import type { ResourceRules } from "../../resources/rules.js";
import { TEXTURE_SLOT_BITS, TEXTURE_SLOT_MASK } from "./descriptors/headers.js";
import { textureHeaderKind, texturePlace } from "./descriptors/kind.js";

const BANKS = 18;

export const RESOURCE_RULES: ResourceRules = {
  alignsAccesses: true,
  scratchField: "localBytes",
  banks: { bytes: 0x1_0000, count: (stage) => (stage === "compute" ? 8 : BANKS), most: BANKS, sizeAfterAddress: 8 },
  images: {
    handleKind: textureHeaderKind,
    place: texturePlace,
    poolIndex: (b, handle, role) =>
      role === "image"
        ? withLiteral(b, op.bitAnd, handle, TEXTURE_SLOT_MASK)
        : withLiteral(b, op.lshr, handle, TEXTURE_SLOT_BITS),
  },
};
