/** What the resources pass must know of AMD's descriptors and kernels. */

import type { ImageRules, ResourceRules } from "../../../resources/rules.js";
import type { Layouts } from "../descriptors/layouts.js";
import { generationOf } from "../generation.js";
import type { AmdState } from "../state.js";
import { DescribedBuffer } from "./buffer.js";
import { byDirection } from "./cube.js";
import { bufferLayoutOf } from "./extents.js";
import { ImageFields } from "./image.js";
import { SamplerFields } from "./sampler.js";

function rulesFor(layouts: Layouts): ResourceRules {
  const images: ImageRules = {
    image: (fields, shape) => new ImageFields(fields, layouts, shape),
    sampler: (fields) => new SamplerFields(fields, layouts.sampler),
    byDirection,
    gathersAtLevels: true,
  };
  return {
    images,
    bufferLayout: bufferLayoutOf(layouts),
    buffer: (cx, descriptor, use) => new DescribedBuffer(cx, descriptor, use, layouts),
  };
}

export function resourceRules(state: AmdState): ResourceRules {
  const { kernel } = state;
  return {
    ...rulesFor(generationOf(state).descriptors),
    kernel: kernel && {
      mutableRanges: kernel.mutableRanges,
      isPointerArgument(at) {
        const kind = kernel.arguments.find(({ offset }) => offset === at)?.kind;
        return kind === "global_buffer" || kind === "dynamic_shared_pointer";
      },
    },
  };
}
