/**
 * Turns hints into edges that are never taken, from a header to its merge block and its continue target. Each then is
 * a join that the header dominates directly, and the later steps place it as they place any join. A hint that its
 * header does not dominate is dropped. A misleading one can cost guards, but cannot change what the program does.
 */
import type { FlowGraph } from "../graph.js";
import { hasBackEdge } from "./loops.js";
import { connect, type Node } from "./nodes.js";

export function hasHints(graph: FlowGraph): boolean {
  return graph.some((block) => block.merge !== undefined || block.continueTarget !== undefined);
}

/**
 * Needs the dominators of the real edges. `nodes` is by block number. A loop that never repeats and a switch with one
 * case exist only to be broken out of. Some drivers mistranslate them, so they stay only with `keepOneTrip`.
 */
export function addHintEdges(graph: FlowGraph, nodes: readonly (Node | undefined)[], keepOneTrip: boolean): void {
  for (const header of nodes) {
    if (!header) continue;
    const { merge, continueTarget } = graph[header.label]!;
    if (merge === undefined && continueTarget === undefined) continue;
    const mergeNode = merge === undefined ? undefined : nodes[merge];
    if (mergeNode && (mergeNode === header || !header.dominates(mergeNode))) continue;
    header.hinted = true;
    header.hintedAsLoop = continueTarget !== undefined && (keepOneTrip || hasBackEdge(header));
    if (header.exits.length === 1 && !keepOneTrip) header.multiway = false;
    const continueNode = continueTarget === undefined ? undefined : nodes[continueTarget];
    if (continueNode && continueNode !== header && header.dominates(continueNode)) {
      header.continueHint = connect(header, continueNode, []);
    }
    if (mergeNode) header.mergeHint = connect(header, mergeNode, []);
  }
}
