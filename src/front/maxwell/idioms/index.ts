/** The idioms that span blocks, and so wait for SSA. Those within a block are recognised as they are lifted. */
import type { Func } from "../../../ir/func.js";
import type { Stage } from "../../../state.js";
import { restorePatchBarriers } from "./patch-barriers.js";
import { cancelPerspective } from "./perspective.js";
import { recognizeRangeChecks } from "./range-checks.js";

export function recognizeMaxwellIdioms(fn: Func, stage: Stage): void {
  recognizeRangeChecks(fn);
  if (stage === "fragment") cancelPerspective(fn);
  if (stage === "tess-control") restorePatchBarriers(fn);
}
