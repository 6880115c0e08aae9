/** Builds the loop forest, inner and later loops first, and then cuts its back edges. */
import { checkNesting } from "../tree.js";
import { Loop, type Node } from "./nodes.js";

/** The forest while it is built. Any loop with no parent yet may still be taken into another. */
export class LoopForest {
  readonly loops: Loop[] = [];
  /** A shortcut from a loop to some loop around it, by the header's order. */
  private readonly enclosing: (Loop | undefined)[];
  private readonly heights: number[];

  constructor(nodes: readonly Node[]) {
    this.enclosing = nodes.map(() => undefined);
    this.heights = nodes.map(() => 1);
    for (const node of nodes) {
      node.loop = undefined;
      node.heads = undefined;
    }
  }

  /** The largest loop found so far around the node. */
  outermost(node: Node): Loop | undefined {
    let root = node.loop;
    if (!root) return undefined;
    while (root.parent) root = this.enclosing[root.header.order]!;
    for (let loop = node.loop!; loop !== root; ) {
      const next = this.enclosing[loop.header.order]!;
      this.enclosing[loop.header.order] = root;
      loop = next;
    }
    return root;
  }

  /**
   * Puts a node into `loop`, with the whole loop that it is in so far. Returns what was added: the node, or that
   * loop's header, or nothing if it was there already.
   */
  take(loop: Loop, node: Node): Node | undefined {
    const inner = this.outermost(node);
    if (inner === loop) return undefined;
    if (!inner) {
      node.loop = loop;
      return node;
    }
    inner.parent = loop;
    inner.node.loop = loop;
    this.enclosing[inner.header.order] = loop;
    const height = Math.max(this.heights[loop.header.order]!, this.heights[inner.header.order]! + 1);
    this.heights[loop.header.order] = height;
    checkNesting(height);
    return inner.header;
  }

  /** Makes the smallest loop that holds a header and its back edges. Returns its nodes and inner loops' headers. */
  addNaturalLoop(header: Node): Node[] {
    const loop = new Loop(header);
    this.loops.push(loop);
    header.heads = loop;
    header.loop = loop;
    const members = [header];
    for (const member of members) {
      for (const { source } of member.incoming) {
        if (!header.dominates(source)) continue;
        const added = this.take(loop, source);
        if (added) members.push(added);
      }
    }
    return members;
  }
}

/** Puts each node in the smallest loops that there are. Returns them, inner ones before those around them. */
export function naturalLoops(nodes: readonly Node[]): Loop[] {
  const forest = new LoopForest(nodes);
  for (const node of nodes.toReversed()) {
    if (hasBackEdge(node)) forest.addNaturalLoop(node);
  }
  return forest.loops;
}

export function hasBackEdge(node: Node): boolean {
  return node.incoming.some((edge) => node.dominates(edge.source));
}

/**
 * Leads edges into a loop to its `loop` node, and back edges to its `repeat` node, which leaves no cycle. Returns the
 * nodes in order, with each `loop` node just before its header.
 */
export function cutBackEdges(nodes: readonly Node[]): Node[] {
  const ordered: Node[] = [];
  for (const node of nodes) {
    const loop = node.heads;
    if (loop) {
      for (const edge of node.incoming) {
        edge.target = node.dominates(edge.source) ? loop.repeat : loop.node;
        edge.target.incoming.push(edge);
      }
      node.incoming = [];
      loop.node.dominator = node.dominator;
      loop.node.dominatedWeight = node.dominatedWeight;
      ordered.push(loop.node);
    }
    ordered.push(node);
  }
  ordered.forEach((node, order) => {
    node.order = order;
  });
  return ordered;
}
