/**
 * What the tokens tell the structurizer. A token's target is where the threads that part after its push meet again,
 * so it ends the first loop or branch that follows the push.
 */

import { intTable } from "../../../support/tables.js";
import type { Flow, FlowBlock } from "./blocks.js";
import { Token } from "./explore.js";

export interface Hints {
  /** By the block that heads a loop. */
  loops: Map<FlowBlock, { merge?: FlowBlock; continueTarget?: FlowBlock }>;
  /** Where the arms meet, by the block that branches. */
  selections: Map<FlowBlock, FlowBlock>;
}

export function findHints({ blocks, landings }: Flow): Hints {
  const hints: Hints = { loops: new Map(), selections: new Map() };
  if (landings.size === 0) return hints;
  const predecessorCounts = intTable(blocks.length);
  for (const { targets, next } of blocks) {
    for (const { block } of targets) if (block) predecessorCounts[block.id]!++;
    if (next) predecessorCounts[next.id]!++;
  }
  const isLoop = (block: FlowBlock): boolean => predecessorCounts[block.id]! > 1;

  for (const block of blocks) {
    for (const token of block.steps) {
      const landing = token instanceof Token ? landings.get(token) : undefined;
      if (!(token instanceof Token) || !landing) continue;
      const { successors } = block;
      const next = successors.length === 1 ? successors[0] : undefined;
      // A loop repeats its PCNT on every trip, so that lies in the header itself.
      const header = token.kind === "continue" && hints.loops.has(block) ? block : next;
      if (header && header !== landing && isLoop(header)) {
        const field = token.kind === "continue" ? "continueTarget" : "merge";
        hints.loops.set(header, { ...hints.loops.get(header), [field]: landing });
      } else if (!next && token.kind !== "continue") {
        hints.selections.set(block, landing);
      }
    }
  }
  return hints;
}
