/** The outputs that transform feedback takes: each is written twice, the second time to a variable with no location. */
import type { Global, Module } from "../../../ir/module.js";
import { U32 } from "../../../ir/types.js";
import { captureDecorations } from "../../../link/captures.js";
import { StorageClass } from "../../../spirv-binary/enums.js";
import { badInput } from "../../../support/errors.js";
import { addTo } from "../../../support/maps.js";
import type { Shader } from "../shader.js";

const SKIPPED = 0xff;

/** By address. */
export function declareCaptures(module: Module, { state, stage }: Shader): Map<number, Global[]> {
  const captures = new Map<number, Global[]>();
  for (const [buffer, given] of state.transformFeedback?.entries() ?? []) {
    if (!given || stage === "fragment" || stage === "tess-control" || stage === "compute") continue;
    const { stream = 0, stride, attributes } = given;
    if (stride % 4 !== 0 || 4 * (attributes.findLastIndex((word) => word !== SKIPPED) + 1) > stride) {
      throw badInput(
        `buffer ${buffer} of \`transformFeedback\` has a stride of ${stride}, which does not fit its words`,
      );
    }
    // Only a geometry shader has another stream.
    for (const [index, word] of stream === 0 || stage === "geometry" ? attributes.entries() : []) {
      if (word === SKIPPED) continue;
      const decorations = captureDecorations({ buffer, offset: 4 * index, stride, stream });
      addTo(
        captures,
        4 * word,
        module.addVariable(StorageClass.Output, U32, `captured${buffer}_${index}`, decorations),
      );
    }
  }
  return captures;
}

/** The first is the rasteriser's. What goes to any other is lost, unless it is captured. */
export function streamsOf({ state }: Shader): number[] {
  const captured = state.transformFeedback?.filter((given) => given?.attributes.some((word) => word !== SKIPPED)) ?? [];
  return [...new Set([0, ...captured.map((given) => given!.stream ?? 0)])];
}
