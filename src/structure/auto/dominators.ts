/** Reverse postorder and dominators, over real edges and hints alike. */
import { Dominators, type GraphNode } from "../../analysis/dominators.js";
import { times } from "../../support/lists.js";
import type { Node } from "./nodes.js";

export interface Ordering {
  /** The reachable nodes in reverse postorder. */
  nodes: Node[];
  /** The same in a preorder of the dominator tree, so that what a node dominates is one slice. */
  byDominance: Node[];
}

export function computeDominators(root: Node): Ordering {
  // The order of the edges puts a true arm before a false one, and a hinted merge after both.
  const nodes = inReversePostorder(root);
  for (let order = 0; order < nodes.length; order++) nodes[order]!.order = order;
  const { parent, preorder } = new Dominators(plainGraph(nodes));
  const byDominance = times(preorder.length, (index) => nodes[preorder[index]!]!);
  byDominance.forEach((node, index) => {
    node.dominator = index === 0 ? undefined : nodes[parent[node.order]!];
    node.dominatorIndex = index;
    node.dominatedCount = 1;
    node.dominatedWeight = node.weight;
    node.dominatesConvergent = node.convergent;
  });
  for (let order = nodes.length - 1; order > 0; order--) {
    const node = nodes[order]!;
    const dominator = node.dominator!;
    dominator.dominatedCount += node.dominatedCount;
    dominator.dominatedWeight += node.dominatedWeight;
    dominator.dominatesConvergent ||= node.dominatesConvergent;
  }
  return { nodes, byDominance };
}

function inReversePostorder(root: Node): Node[] {
  const search = ++root.search;
  const postorder: Node[] = [];
  const path = [root];
  const left = [root.edges.length];
  for (let top = 0; top >= 0; ) {
    const node = path[top]!;
    if (left[top] === 0) {
      postorder.push(node);
      top--;
      continue;
    }
    const { target } = node.edges[--left[top]!]!;
    if (target.search === search) continue;
    target.search = search;
    path[++top] = target;
    left[top] = target.edges.length;
  }
  return postorder.reverse();
}

function plainGraph(nodes: readonly Node[]): GraphNode[] {
  const none: GraphNode[] = [];
  const plain = nodes.map(({ order }) => ({ id: order, successors: none, predecessors: none }));
  for (const { order, edges, incoming } of nodes) {
    plain[order]!.successors = edges.map(({ target }) => plain[target.order]!);
    plain[order]!.predecessors = incoming.map(({ source }) => plain[source.order]!);
  }
  return plain;
}
