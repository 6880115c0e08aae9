/** Finds loops that are nested past the limit before the passes do, whose time grows with the square of the depth. */
import { orderBlocks } from "../ir/cfg.js";
import type { Func } from "../ir/func.js";
import { LIMITS } from "../support/limits.js";
import { Dominators } from "./dominators.js";
import { Loops } from "./loops.js";

/** The depth of the deepest loop, or 0 where the function has too few blocks to be past the limit. */
export function depthNearLimit(fn: Func): number {
  if (fn.blocks.length <= LIMITS.nesting) return 0;
  orderBlocks(fn);
  const headers = fn.blocks.filter((block) => block.predecessors.some(({ id }) => id >= block.id));
  if (headers.length <= LIMITS.nesting) return 0;
  return new Loops(fn.blocks, new Dominators(fn.blocks)).all.reduce((most, { depth }) => Math.max(most, depth), 0);
}
