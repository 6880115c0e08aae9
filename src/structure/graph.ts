/** One block of a control-flow graph. Blocks are known by their index. */

import { groupBy } from "../support/maps.js";
import { intTable } from "../support/tables.js";
export interface FlowBlock {
  /** Where the block may go. None: it returns. Two: where it goes on true, then on false. More: a switch. */
  readonly successors: readonly number[];
  /** The block ends in a switch although it has only one or two successors. */
  readonly multiway?: boolean;
  /** Hint: where the selection, switch or loop that this block heads ends. */
  readonly merge?: number;
  /** Hint: this block heads a loop, and `continue` goes there. */
  readonly continueTarget?: number;
  /** The block's result depends on which lanes run it together, so only a hint may move it into a loop. */
  readonly convergent?: boolean;
  /** The block's size in instructions, 1 by default. A returning block of weight 0 may be copied. */
  readonly weight?: number;
}

/** A control-flow graph that starts at block 0. Any edges will do; unreachable blocks are left out of the result. */
export type FlowGraph = readonly FlowBlock[];

/** What the target language can express. */
export interface Dialect {
  /** Selections nested deeper than this are flattened. Guards can double the depth, and loops are never flattened. */
  readonly maxDepth: number;
  /** The same for selections that come with a hint. */
  readonly maxHintedDepth: number;
  /** A case may run on into the next one. */
  readonly fallThrough: boolean;
  /** A `break` inside a switch may leave the loop around the switch. */
  readonly breakThroughSwitch: boolean;
}

/** SPIR-V. What was not nested deeply before stays within Metal's limit of 256 too. */
export const SPIRV_DIALECT: Dialect = {
  maxDepth: 60,
  maxHintedDepth: 1000,
  fallThrough: true,
  breakThroughSwitch: true,
};

/** WGSL allows 127 levels, and its compilers count a statement and its braces as one each. */
export const WGSL_DIALECT: Dialect = {
  maxDepth: 20,
  maxHintedDepth: 40,
  fallThrough: false,
  breakThroughSwitch: false,
};

export function isMultiway(block: FlowBlock): boolean {
  return block.successors.length > 2 || (block.multiway === true && block.successors.length > 0);
}

/** The indexes into `successors` that lead to each distinct successor. */
export function slotsByTarget(block: FlowBlock): Map<number, number[]> {
  return groupBy(block.successors.keys(), (slot) => block.successors[slot]!);
}

/** The blocks that block 0 reaches, in reverse postorder. A first successor comes before a second where both may. */
export function reachableBlocks(graph: FlowGraph): number[] {
  // One more than the number of successors visited, so that 0 means not reached.
  const progress = intTable(graph.length);
  const postorder: number[] = [];
  progress[0] = 1;
  for (const path = [0]; path.length > 0; ) {
    const block = path[path.length - 1]!;
    const { successors } = graph[block]!;
    const next = successors.length - progress[block]!++;
    if (next < 0) postorder.push(path.pop()!);
    else if (progress[successors[next]!] === 0) {
      progress[successors[next]!] = 1;
      path.push(successors[next]!);
    }
  }
  return postorder.reverse();
}
