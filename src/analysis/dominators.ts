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
    const search = nodes.length <= SMALL.order.length ? SMALL : new Search(nodes.length);
    search.depthFirst(nodes, root);
    search.findSemidominators(nodes);
    this.parent = intTable(nodes.length);
    this.first = intTable(nodes.length);
    for (let id = 0; id < nodes.length; id++) {
      this.parent[id] = -1;
      this.first[id] = -1;
    }
    search.findParents(this.parent);
    this.size = intTable(nodes.length);
    this.preorder = intTable(search.count);
    this.numberSubtrees(search);
  }

  /** Whether every path to `b` passes `a`. A node dominates itself. */
  dominates(a: number, b: number): boolean {
    const distance = this.first[b]! - this.first[a]!;
    return distance >= 0 && distance < this.size[a]!;
  }

  private numberSubtrees({ order, count, path: taken }: Search): void {
    const { parent, first, size } = this;
    for (let i = count - 1; i >= 0; i--) {
      const node = order[i]!;
      size[node]!++;
      if (i > 0) size[parent[node]!]! += size[node]!;
    }
    // First each node's place among its siblings, then, from the root down, its place in the whole.
    for (let node = 0; node < parent.length; node++) taken[node] = 0;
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

/** The tables of one search. Those that take a "number" take an index into `order`. */
class Search {
  count = 0;
  /** Node ids in the order found. */
  readonly order: Int32Array;
  readonly numberOf: Int32Array;
  readonly parentNumber: Int32Array;
  readonly semi: Int32Array;
  readonly least: Int32Array;
  readonly ancestor: Int32Array;
  readonly path: Int32Array;

  constructor(nodes: number) {
    const table = (): Int32Array => new Int32Array(nodes);
    [this.order, this.numberOf, this.parentNumber, this.semi] = [table(), table(), table(), table()];
    [this.least, this.ancestor, this.path] = [table(), table(), table()];
  }

  depthFirst(nodes: readonly GraphNode[], root: number): void {
    const { order, numberOf, parentNumber, ancestor, path: visited } = this;
    for (let id = 0; id < nodes.length; id++) numberOf[id] = -1;
    let count = 1;
    order[0] = root;
    numberOf[root] = 0;
    parentNumber[0] = -1;
    ancestor[0] = -1;
    visited[0] = 0;
    for (let at = 0; at >= 0; ) {
      const { successors } = nodes[order[at]!]!;
      if (visited[at] === successors.length) {
        at = parentNumber[at]!;
        continue;
      }
      const { id } = successors[visited[at]!++]!;
      if (numberOf[id]! >= 0) continue;
      order[count] = id;
      numberOf[id] = count;
      parentNumber[count] = at;
      ancestor[count] = at;
      visited[count] = 0;
      at = count++;
    }
    this.count = count;
  }

  findSemidominators(nodes: readonly GraphNode[]): void {
    const { order, numberOf, semi, least } = this;
    for (let i = this.count - 1; i > 0; i--) {
      let best = this.parentNumber[i]!;
      for (const predecessor of nodes[order[i]!]!.predecessors) {
        const number = numberOf[predecessor.id]!;
        if (number >= 0) best = Math.min(best, number > i ? this.evaluate(number, i + 1) : number);
      }
      semi[i] = best;
      least[i] = best;
    }
  }

  /** Each node has a shortcut up the tree, of a skew-binary length (Myers, 1983), so a ladder's climbs stay short. */
  findParents(parent: Int32Array): void {
    const { order, semi, parentNumber: dominator, ancestor: shortcut, least: depth } = this;
    shortcut[0] = 0;
    depth[0] = 0;
    for (let i = 1; i < this.count; i++) {
      let above = dominator[i]!;
      while (above > semi[i]!) above = shortcut[above]! > semi[i]! ? shortcut[above]! : dominator[above]!;
      const far = shortcut[above]!;
      dominator[i] = above;
      depth[i] = depth[above]! + 1;
      shortcut[i] = depth[above]! - depth[far]! === depth[far]! - depth[shortcut[far]!]! ? shortcut[far]! : above;
      parent[order[i]!] = order[above]!;
    }
  }

  /** The least semidominator on the way from `from` up to the nodes that are not yet linked. */
  private evaluate(from: number, firstLinked: number): number {
    const { ancestor, least, path } = this;
    let length = 0;
    for (let at = from; ancestor[at]! >= firstLinked; at = ancestor[at]!) path[length++] = at;
    while (length > 0) {
      const at = path[--length]!;
      least[at] = Math.min(least[at]!, least[ancestor[at]!]!);
      ancestor[at] = ancestor[ancestor[at]!]!;
    }
    return least[from]!;
  }
}

/** Making the tables would cost a small graph more than searching it. */
const SMALL = new Search(512);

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
