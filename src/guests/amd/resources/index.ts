/** What the resources pass must know of AMD's descriptors and kernels. */

import type { ImageRules, ResourceRules } from "../../../resources/rules.js";
import type { AmdState } from "../state.js";
import { DescribedBuffer } from "./buffer.js";
import { byDirection } from "./cube.js";
import { BUFFER_LAYOUT } from "./extents.js";
import { ImageFields } from "./image.js";
import { SamplerFields } from "./sampler.js";

const IMAGES: ImageRules = {
  image: (fields) => new ImageFields(fields),
  sampler: (fields) => new SamplerFields(fields),
  byDirection,
  gathersAtLevels: true,
};

export function resourceRules({ kernel }: AmdState): ResourceRules {
  return {
    images: IMAGES,
    bufferLayout: BUFFER_LAYOUT,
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
