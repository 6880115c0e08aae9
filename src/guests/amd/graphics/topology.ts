/** What VGT_PRIMITIVE_TYPE says of a pipeline. */
import type { GuestTopology } from "../../../jobs/descriptions.js";
import type { PipelineState } from "../../../link/state.js";
import { unsupported } from "../../../support/errors.js";
import type { AmdState } from "../state.js";

const TOPOLOGIES: Readonly<Record<number, GuestTopology>> = {
  1: "points",
  2: "lines",
  3: "line-strip",
  4: "triangles",
  5: "triangle-fan",
  6: "triangle-strip",
  9: "patches",
  10: "lines-adjacency",
  11: "line-strip-adjacency",
  12: "triangles-adjacency",
  13: "triangle-strip-adjacency",
  17: "rectangles",
  19: "quads",
};

/** A job that names no topology draws triangles, so the register counts before those. */
export function withTopology({ primitiveType, pipeline }: AmdState): PipelineState | undefined {
  if (primitiveType === undefined || (pipeline?.topology ?? "triangles") !== "triangles") return pipeline;
  const topology = TOPOLOGIES[primitiveType & 0x3f];
  if (topology) return { ...pipeline, topology };
  throw unsupported(`no host draws the \`primitiveType\` ${primitiveType}`, {
    advice: 'Draw it as triangles or lines, and name those as the "topology" in the pipeline\'s state.',
  });
}
