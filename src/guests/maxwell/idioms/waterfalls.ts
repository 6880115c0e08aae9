/** NAK serves textures that differ between lanes in waterfall loops, as AMD's compilers do. */
import { Uses } from "../../../analysis/uses.js";
import { cloneBlocks } from "../../../ir/clone.js";
import type { Func } from "../../../ir/func.js";
import type { Inst } from "../../../ir/inst.js";
import {
  chosenBy,
  findWaterfalls,
  removeWaterfalls,
  turnsAtMemory,
  writesForOthers,
} from "../../../simt/waterfalls.js";
import { surveyWaves } from "../../../simt/waves/survey.js";
import { WARP_SIZE } from "../lift/warp.js";

/** Without the loops other lanes run together, so they stay if anything else in the shader looks at those. */
export function removeLoneWaterfalls(fn: Func): void {
  // A thread that is served may write after it has left the loop, and still in its turn.
  const cannotRace = (read: Inst): boolean =>
    writesForOthers(fn).length === 0 || (chosenBy(read, new Uses(fn)).size > 0 && !turnsAtMemory(fn).has(read.offset));
  if (findWaterfalls(fn, cannotRace).length === 0) return;
  const untouched = cloneBlocks(fn);
  removeWaterfalls(fn, cannotRace);
  if (surveyWaves(fn, WARP_SIZE).across.length > 0) fn.blocks = untouched;
}
