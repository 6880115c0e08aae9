/** The idioms that span blocks, and so wait for SSA. Those within a block are recognised as they are lifted. */
import type { Compilation } from "../../../driver/compilation.js";
import { recognizeThreadScans } from "../../../simt/idioms/threads.js";
import { Workgroup } from "../../../simt/workgroup.js";
import { refuseUnknownRegisters } from "../lift/system.js";
import { WARP_SIZE } from "../lift/warp.js";
import type { MaxwellState } from "../state.js";
import { recognizeDescriptorLoads } from "./descriptor-loads.js";
import { markDeviceCoherence } from "./order.js";
import { restorePatchBarriers } from "./patch-barriers.js";
import { cancelPerspective } from "./perspective.js";
import { describeQueries } from "./queries.js";
import { recognizeRangeChecks } from "./range-checks.js";
import { removeLoneWaterfalls } from "./waterfalls.js";

export function recognizeMaxwellIdioms({ fn, state, assumptions }: Compilation<MaxwellState>): void {
  const { stage } = state;
  refuseUnknownRegisters(fn);
  recognizeRangeChecks(fn);
  // Checked reads are gone by now, so what is left is tables, and the buffers in those have checks of their own.
  if (recognizeDescriptorLoads(fn)) recognizeRangeChecks(fn);
  recognizeThreadScans(
    fn,
    WARP_SIZE,
    stage === "compute" ? new Workgroup(state.workgroupSize!, WARP_SIZE, 0) : undefined,
  );
  removeLoneWaterfalls(fn);
  markDeviceCoherence(fn);
  describeQueries(fn, state, assumptions);
  if (stage === "fragment") cancelPerspective(fn);
  if (stage === "tess-control") restorePatchBarriers(fn);
}
