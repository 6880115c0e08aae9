/** What a job's draw says of its pipeline's fixed functions, and of their values. */
import type { DrawValues } from "../../host/draw-values.js";
import { formatInfo } from "../../jobs/image-layout.js";
import type { JobDraw } from "../../jobs/job.js";
import { FIXED_FIELDS, type FixedFunctions, type PipelineState } from "../../link/state.js";
import { times } from "../../support/lists.js";

export function pipelineStateOf(draw: JobDraw): PipelineState {
  const { topology = "triangles", attributes = [], targets, depth, clipPlanes = [] } = draw;
  const fixed = Object.keys(FIXED_FIELDS).map((field) => [field, draw[field as keyof FixedFunctions]]);
  const factors = targets.flatMap(({ blend }) => (blend ? [...blend.color, ...(blend.alpha ?? [])] : []));
  return {
    ...Object.fromEntries(fixed),
    topology,
    attributes: attributes.map(({ location, format, offset, stride = formatInfo(format).blockBytes, perInstance }) => ({
      location,
      format,
      offset,
      stride,
      divisor: perInstance ? 1 : undefined,
    })),
    indexBits: draw.indices?.bits,
    userClipPlanes: clipPlanes.reduce((bits, plane, index) => bits | (Number(plane !== null) << index), 0),
    viewportCount: draw.viewports?.length ?? 1,
    samples: (targets[0] ?? depth)?.samples ?? 1,
    dualSource: factors.some((factor) => factor?.includes("src1")),
    targetFormats: targets.map(({ format }) => format),
  };
}

export function drawValuesOf(draw: JobDraw): DrawValues {
  const { targets, depth, clipPlanes = [], feedback } = draw;
  const target = targets[0] ?? depth;
  return {
    alphaReference: draw.alphaReference ?? 0,
    clipPlanes: times(8, (index) => clipPlanes[index] ?? [0, 0, 0, 0]).flat(),
    targetSize: target?.size.map((size) => size / (target.scale ?? 1)) ?? [1, 1],
    targetScale: target?.scale,
    vertexCount: draw.count,
    instanceCount: draw.instances,
    firstVertex: draw.firstVertex,
    firstInstance: draw.firstInstance,
    feedbackSizes: feedback?.map(({ bytes }) => bytes.length),
  };
}
