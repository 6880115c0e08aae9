/** What the resources pass must know of AMD's descriptors and kernels. */

import type { ResourceContext } from "../../../resources/context.js";
import type { ImageRules, ResourceRules } from "../../../resources/rules.js";
import { IDENTITY_SELECTS } from "../../../resources/texels.js";
import { type Field, IMAGE_FIELDS, SAMPLER_FIELDS } from "../descriptors/layouts.js";
import type { AmdState } from "../state.js";
import { DescribedBuffer } from "./buffer.js";
import { byDirection } from "./cube.js";

const IMAGES: ImageRules = {
  samplerCountsTexels: (cx, words) => fixedField(cx, words, SAMPLER_FIELDS, "unnormalized") === 1,
  samplerIsLinear: (cx, words) => (fixedField(cx, words, SAMPLER_FIELDS, "magFilter") & 1) === 1,
  levels(cx, words) {
    const first = fixedField(cx, words, IMAGE_FIELDS, "baseLevel");
    return Math.max(fixedField(cx, words, IMAGE_FIELDS, "lastLevel") - first + 1, 1);
  },
  storageSelects: (cx, words) => fixedField(cx, words, IMAGE_FIELDS, "channelSelect", IDENTITY_SELECTS),
  byDirection,
  gathersAtLevels: true,
};

export function resourceRules({ kernel }: AmdState): ResourceRules {
  return {
    images: IMAGES,
    buffer: (cx, descriptor, use) => new DescribedBuffer(cx, descriptor, use),
    kernel: kernel && {
      mutableRanges: kernel.mutableRanges,
      isPointerArgument(at) {
        const kind = kernel.arguments.find(({ offset }) => offset === at)?.kind;
        return kind === "global_buffer" || kind === "dynamic_shared_pointer";
      },
    },
  };
}

/** The bits of a field of a traced descriptor, on which the output depends from now on. */
function fixedField<Name extends string>(
  { origins }: ResourceContext,
  words: readonly number[],
  fields: Record<Name, Field>,
  name: Name,
  guess = 0,
): number {
  const [word, offset, bits] = fields[name];
  const origin = words[word];
  return origin === undefined
    ? guess
    : origins.specialize(name, origin, (2 ** bits - 1) << offset, guess << offset) >>> offset;
}
