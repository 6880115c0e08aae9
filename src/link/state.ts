/** A pipeline's own state: what its fixed functions do, whatever the guest. See docs/pipelines.md. */
import * as z from "zod/mini";
import { integer, optional } from "../formats/fields.js";
import { TOPOLOGIES, type Topology } from "../jobs/descriptions.js";

export interface PipelineState {
  topology?: Topology;
  patchVertices?: number;
  /** Four outer levels and two inner ones, for an evaluation shader that has no control shader. */
  tessellationLevels?: readonly number[];
}

/** Those that a job's draw has too. */
export const SHARED_FIELDS = {
  topology: optional(z.enum(TOPOLOGIES), "By default triangles."),
  patchVertices: optional(integer(1, 32), "Vertices of a patch."),
  tessellationLevels: optional(
    z.array(z.number()).check(z.minLength(6), z.maxLength(6)),
    "Four outer levels and two inner ones, where there is no control shader.",
  ),
};

export const pipelineStateSchema = z.strictObject({ ...SHARED_FIELDS });
