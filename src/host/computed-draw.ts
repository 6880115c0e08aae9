/** The sizes of a draw whose stages run as compute. See docs/pipelines.md. */
import type { Size3 } from "../guests/state.js";
import type { ComputedDraw, Count, Reflection } from "./reflection.js";

/** What every device takes along an axis. */
const ROW_GROUPS = 65535;

export interface DrawPlan {
  workBytes: number;
  /** For each compute stage, in order. */
  groups: Size3[];
  /** Of the plain list that is drawn after them. */
  vertices: number;
}

/** `reflection` is a pipeline's whose `draw` is `computed`. */
export function planDraw(
  reflection: { draw: { computed?: ComputedDraw }; stages: readonly Pick<Reflection, "invocations" | "entryPoints">[] },
  { vertexCount, instanceCount = 1 }: { vertexCount: number; instanceCount?: number },
): DrawPlan {
  const { primitives, workBytes, vertices } = reflection.draw.computed!;
  const made = Math.max(Math.floor((vertexCount - primitives.first) / primitives.step) + 1, 0);
  const total = (count: Count): number =>
    (count.vertices * vertexCount + count.primitives * made) * instanceCount + count.constant;
  const groups = reflection.stages.flatMap(({ invocations, entryPoints: [entry] }): Size3[] => {
    if (!invocations) return [];
    const all = Math.ceil(total(invocations) / entry!.workgroup_size![0]);
    const rows = Math.max(Math.ceil(all / ROW_GROUPS), 1);
    return [[Math.ceil(all / rows), rows, 1]];
  });
  return { workBytes: total(workBytes), groups, vertices: total(vertices) };
}
