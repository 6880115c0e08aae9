/** NAK serves textures that differ between lanes in waterfall loops, as AMD's compilers do. */
import { cloneBlocks } from "../../../ir/clone.js";
import type { Func } from "../../../ir/func.js";
import { findWaterfalls, removeWaterfalls } from "../../../simt/waterfalls.js";
import { surveyWaves } from "../../../simt/waves/survey.js";
import { WARP_SIZE } from "../lift/warp.js";

/** Without the loops other lanes run together, so they stay if anything else in the shader looks at those. */
export function removeLoneWaterfalls(fn: Func): void {
  if (findWaterfalls(fn).length === 0) return;
  const untouched = cloneBlocks(fn);
  removeWaterfalls(fn);
  if (surveyWaves(fn, WARP_SIZE).across.length > 0) fn.blocks = untouched;
}
