/** What a job's draw says of its pipeline's fixed functions. */
import type { JobDraw } from "../../jobs/job.js";
import type { PipelineState } from "../../link/state.js";

export function pipelineStateOf({ topology = "triangles", patchVertices, tessellationLevels }: JobDraw): PipelineState {
  return { topology, patchVertices, tessellationLevels };
}
