/** Why a host's own stages and fixed functions will not do for a pipeline. */

import { op } from "../ir/ops/index.js";
import { BuiltIn } from "../spirv-binary/enums.js";
import { alignUp } from "../support/bytes.js";
import { LAYER, repeatedVertices, VIEWPORT, VIEWPORT_MASK } from "./fixed/viewports.js";
import { isOfPrimitive } from "./generated.js";
import type { Pipeline } from "./pipeline.js";
import { builtInOf, builtInWord } from "./words.js";

/** Whether a pipeline that has no geometry stage needs one. */
export function needsGeometry({ last, state, features }: Pipeline): boolean {
  return (
    // Vulkan drops adjacent vertices only where it has geometry stages.
    /rectangles|quads|adjacency/.test(state.topology ?? "") ||
    last!.writes(VIEWPORT_MASK) ||
    (last!.writes(LAYER) && !features.shaderOutputLayer) ||
    (last!.writes(VIEWPORT) &&
      (!features.shaderOutputViewportIndex || (!!state.layerFromViewport && !features.shaderOutputLayer)))
  );
}

/** Whether anything would show that the host took the first vertex, where the guest takes the last. */
export function dependsOnProvoking(pipeline: Pipeline): boolean {
  const { last, state } = pipeline;
  if (!state.provokingLast) return false;
  // The order of a strip's or a fan's corners follows it too.
  const isOrderSeen = last!.stage === "geometry" || last!.isCaptured;
  if (isOrderSeen && /^triangle-/.test(state.topology ?? "triangle-")) return true;
  if (pipeline.drawsPoints) return false;
  const fragment = pipeline.find("fragment");
  const isRead = (word: number): boolean => builtInOf(word) !== undefined || (fragment?.reads(word) ?? false);
  const varying = [...last!.written()].some((word) => isOfPrimitive(pipeline, word) && isRead(word));
  // The tessellator's primitives have no order.
  return last!.stage !== "tess-evaluation" && (varying || (last!.isCaptured && last!.stage === "geometry"));
}

/** Undefined where the stages before the rasteriser can be the host's own. */
export function whyComputed(pipeline: Pipeline): string | undefined {
  const { features } = pipeline;
  const last = pipeline.last!;
  const isGeometry = last.stage === "geometry";
  const streams = last.fn.withOp(op.outputs).some((inst) => inst.args[0]!.data !== 0);
  const isMasked = last.writes(VIEWPORT_MASK);
  const readsPrimitive = pipeline.find("fragment")?.reads(builtInWord(BuiltIn.PrimitiveId));
  const needed = {
    geometryShader: isGeometry || (readsPrimitive && !features.tessellationShader),
    transformFeedback: last.isCaptured,
    geometryStreams: streams,
    multiViewport: isMasked || last.writes(VIEWPORT),
    provokingVertexLast: dependsOnProvoking(pipeline),
  };
  const missing = (Object.keys(needed) as (keyof typeof needed)[]).find((name) => needed[name] && !features[name]);
  if (missing) return `the host lacks ${missing}`;
  if (isMasked && last.isCaptured) return "each primitive is captured once, and drawn to several viewports";
  // With tessellation there is no other way, and the limit is reported.
  if (!isGeometry || pipeline.find("tess-evaluation")) return undefined;
  const { maxGeometryOutputVertices: most = 256, maxGeometryTotalOutputComponents: room = 1024 } =
    pipeline.shared.host.profile.limits;
  const vertices = isMasked ? repeatedVertices(pipeline, last) : last.outputVertices;
  const fits = vertices <= most && vertices * alignUp(last.written().size, 4) <= room;
  return fits ? undefined : "the geometry stage emits more than the host's can";
}
