/** Dominator trees, by the Semi-NCA algorithm (Georgiadis, 2005). */

import { overBudget } from "../support/budgets.js";
import { intTable } from "../support/tables.js";

/** A node of any graph whose ids are dense. A `Block` is one. */
export interface GraphNode {
  readonly id: number;
  readonly successors: readonly GraphNode[];
  readonly predecessors: readonly GraphNode[];
}

/** The dominator tree over node ids. A node that the root does not reach is in no relation. */
export class Dominators {
  /** Each node's immediate dominator; -1 for the root and for unreached nodes. */
  readonly parent: Int32Array;
  /** The reached nodes in preorder of the tree, children by rising id. */
  readonly preorder: Int32Array;
  private readonly first: Int32Array;
  private readonly size: Int32Array;

  /** `nodes[i].id` must be `i`. */
  constructor(nodes: readonly GraphNode[], root = 0) {
    const search = depthFirst(nodes, root);
    this.parent = immediateDominators(nodes, search);
    this.first = intTable(nodes.length).fill(-1);
    this.size = intTable(nodes.length);
    this.preorder = intTable(search.count);
    this.numberSubtrees(search);
  }

  /** Whether every path to `b` passes `a`. A node dominates itself. */
  dominates(a: number, b: number): boolean {
    const distance = this.first[b]! - this.first[a]!;
    return distance >= 0 && distance < this.size[a]!;
  }

  private numberSubtrees({ order, count }: Search): void {
    const { parent, first, size } = this;
    for (let i = count - 1; i >= 0; i--) {
      const node = order[i]!;
      size[node]!++;
      if (i > 0) size[parent[node]!]! += size[node]!;
    }
    // First each node's place among its siblings, then, from the root down, its place in the whole.
    const taken = intTable(parent.length);
    for (let node = 0; node < parent.length; node++) {
      if (parent[node]! < 0) continue;
      first[node] = 1 + taken[parent[node]!]!;
      taken[parent[node]!]! += size[node]!;
    }
    for (let i = 0; i < count; i++) {
      const node = order[i]!;
      first[node] = i === 0 ? 0 : first[node]! + first[parent[node]!]!;
      this.preorder[first[node]!] = node;
    }
  }
}

interface Search {
  count: number;
  /** Node ids in the order found. The other tables that take a "number" take an index into this. */
  order: Int32Array;
  numberOf: Int32Array;
  parentNumber: Int32Array;
}

function depthFirst(nodes: readonly GraphNode[], root: number): Search {
  const order = intTable(nodes.length);
  const numberOf = intTable(nodes.length).fill(-1);
  const parentNumber = intTable(nodes.length);
  const visited = intTable(nodes.length);
  let count = 1;
  order[0] = root;
  numberOf[root] = 0;
  parentNumber[0] = -1;
  for (let at = 0; at >= 0; ) {
    const next = nodes[order[at]!]!.successors[visited[at]!++];
    if (next === undefined) {
      at = parentNumber[at]!;
    } else if (numberOf[next.id]! < 0) {
      order[count] = next.id;
      numberOf[next.id] = count;
      parentNumber[count] = at;
      at = count++;
    }
  }
  return { count, order, numberOf, parentNumber };
}

function immediateDominators(nodes: readonly GraphNode[], search: Search): Int32Array {
  const { count, order, numberOf, parentNumber } = search;
  const semi = intTable(count);
  const least = intTable(count);
  const ancestor = intTable(parentNumber.length);
  ancestor.set(parentNumber);
  const path: number[] = [];

  /** The least semidominator on the way from `from` up to the nodes that are not yet linked. */
  const evaluate = (from: number, firstLinked: number): number => {
    for (let at = from; ancestor[at]! >= firstLinked; at = ancestor[at]!) path.push(at);
    while (path.length > 0) {
      const at = path.pop()!;
      least[at] = Math.min(least[at]!, least[ancestor[at]!]!);
      ancestor[at] = ancestor[ancestor[at]!]!;
    }
    return least[from]!;
  };

  for (let i = count - 1; i > 0; i--) {
    let best = parentNumber[i]!;
    for (const predecessor of nodes[order[i]!]!.predecessors) {
      const number = numberOf[predecessor.id]!;
      if (number >= 0) best = Math.min(best, number > i ? evaluate(number, i + 1) : number);
    }
    semi[i] = best;
    least[i] = best;
  }
  const dominator = parentNumber;
  const parent = intTable(nodes.length).fill(-1);
  // Each node has a shortcut up the tree, of a skew-binary length (Myers, 1983), so a ladder's climbs stay short.
  const shortcut = ancestor;
  const depth = least;
  shortcut[0] = 0;
  for (let i = 1; i < count; i++) {
    let above = dominator[i]!;
    while (above > semi[i]!) above = shortcut[above]! > semi[i]! ? shortcut[above]! : dominator[above]!;
    const far = shortcut[above]!;
    dominator[i] = above;
    depth[i] = depth[above]! + 1;
    shortcut[i] = depth[above]! - depth[far]! === depth[far]! - depth[shortcut[far]!]! ? shortcut[far]! : above;
    parent[order[i]!] = order[above]!;
  }
  return parent;
}

/**
 * The post-dominator tree. Its root is an added node, with id `nodes.length`, that follows every node with no
 * successor. Nodes from which no such node is reached are in no relation.
 */
export function postDominators(nodes: readonly GraphNode[]): Dominators {
  const ends = nodes.filter(({ successors }) => successors.length === 0);
  const exit: GraphNode = { id: nodes.length, successors: ends, predecessors: [] };
  const reversed = nodes.map(
    ({ id, successors, predecessors }): GraphNode => ({
      id,
      successors: predecessors,
      predecessors: successors.length > 0 ? successors : [exit],
    }),
  );
  reversed.push(exit);
  return new Dominators(reversed, exit.id);
}

/** For each node, the joins where its dominance ends. Nodes with none have no list. Null where they are too many. */
export function dominanceFrontiers(
  nodes: readonly GraphNode[],
  dominators: Dominators,
): (number[] | undefined)[] | null {
  const frontiers: (number[] | undefined)[] = new Array(nodes.length);
  let entries = 0;
  for (const join of nodes) {
    if (join.predecessors.length < 2) continue;
    for (const predecessor of join.predecessors) {
      for (let at = predecessor.id; at >= 0 && at !== dominators.parent[join.id]; at = dominators.parent[at]!) {
        const frontier = frontiers[at];
        if (frontier === undefined) frontiers[at] = [join.id];
        else if (frontier[frontier.length - 1] === join.id) break;
        else frontier.push(join.id);
        entries++;
      }
    }
    if (overBudget("frontierEntries", entries / Math.max(nodes.length, 1024))) return null;
  }
  return frontiers;
}
