/** The order in which the blocks are written out before their gotos are eliminated. */
import { computeDominators } from "../auto/dominators.js";
import { naturalLoops } from "../auto/loops.js";
import { buildNodes, type Loop } from "../auto/nodes.js";
import type { FlowGraph } from "../graph.js";

/**
 * A reverse postorder that keeps each loop's blocks together, as a compiler lays them out. In a plain one the code
 * after a while loop may come before the loop's body, and would end up inside the loop.
 */
export function programOrder(graph: FlowGraph): number[] {
  const { nodes } = computeDominators(buildNodes(graph)[0]!);
  const contents = new Map<Loop | undefined, (number | Loop)[]>([[undefined, []]]);
  for (const loop of naturalLoops(nodes)) contents.set(loop, []);
  for (const { label, loop, heads } of nodes) {
    if (heads) contents.get(heads.parent)!.push(heads);
    contents.get(loop)!.push(label);
  }
  const order: number[] = [];
  const write = (loop: Loop | undefined): void => {
    for (const part of contents.get(loop)!) {
      if (typeof part === "number") order.push(part);
      else write(part);
    }
  };
  write(undefined);
  return order;
}
