/** The working graph of `auto`. Each step rewires it a little and fills in its own fields. */
import { extended } from "../../support/lists.js";
import { type FlowGraph, isMultiway, reachableBlocks, slotsByTarget } from "../graph.js";
import type { Condition } from "../tree.js";

export const NO_LABEL = -1;

/**
 * - `block`: a block of the caller's graph.
 * - `entry`: the one header made for a cycle with several entries.
 * - `loop`: a whole loop, as the code around it sees it.
 * - `repeat`: the end of a loop's turn, where its back edges go.
 */
type NodeKind = "block" | "entry" | "loop" | "repeat";

export class Edge {
  /** Where the edge went before it was led through an `entry` node. */
  entryLabel = NO_LABEL;

  /** `slots` are indexes into the source's successors. A hint is an edge with none: it is never taken. */
  constructor(
    readonly source: Node,
    public target: Node,
    readonly slots: number[],
  ) {}
}

export class Node {
  /** One edge for each distinct successor. */
  exits: Edge[] = [];
  /** The exits, then the hints. */
  edges: Edge[] = this.exits;
  incoming: Edge[] = [];
  /** For a two-way block: when it takes its first exit. */
  condition: Condition | undefined = undefined;
  multiway = false;
  weight = 1;
  convergent = false;

  /** The caller says where this node's construct ends, which may be nowhere: then there is no `mergeHint`. */
  hinted = false;
  hintedAsLoop = false;
  mergeHint: Edge | undefined = undefined;
  continueHint: Edge | undefined = undefined;

  /** The last search from the root that reached it. */
  search = 0;
  /** Index in reverse postorder. */
  order = -1;
  dominator: Node | undefined = undefined;
  /** Index in a preorder of the dominator tree, and the number of nodes dominated, this one included. */
  dominatorIndex = 0;
  dominatedCount = 1;
  dominatedWeight = 0;
  dominatesConvergent = false;

  /** The innermost loop around the node. A header is inside its loop, and a `loop` node is outside. */
  loop: Loop | undefined = undefined;
  /** The loop that a header heads, or that a `loop` node stands for. */
  heads: Loop | undefined = undefined;

  /** The node that this one is written inside or after. */
  parent: Node | undefined = undefined;
  /** Written inside its parent's `if` or `switch`. */
  isArm = false;
  /** For the first node of a case: the case that it runs on into. */
  fallsInto: Node | undefined = undefined;
  followers: Node[] = [];
  /** For a node that starts an arm, a loop's body or the function: the nodes written one after the other there. */
  sequence: Node[] | undefined = undefined;
  /** Index in the order of writing. */
  position = 0;

  /** `label` is the value of `next` that means this node: the block's number, where there is a block. */
  constructor(
    readonly kind: NodeKind,
    readonly label: number,
  ) {}

  dominates(other: Node): boolean {
    const distance = other.dominatorIndex - this.dominatorIndex;
    return distance >= 0 && distance < this.dominatedCount;
  }
}

export class Loop {
  readonly node: Node;
  readonly repeat: Node;
  parent: Loop | undefined = undefined;
  /** Where `continue` goes: the start of the code that ends every turn, or else `repeat`. */
  continueTarget: Node;

  constructor(readonly header: Node) {
    this.node = new Node("loop", header.label);
    this.repeat = new Node("repeat", header.label);
    this.continueTarget = this.repeat;
    this.node.heads = this;
    this.repeat.loop = this;
  }
}

/** The node itself if it lies directly in `loop`, or else the `loop` node there that holds it. */
export function standInFor(node: Node, loop: Loop | undefined): Node {
  let standIn = node;
  while (standIn.loop !== loop) standIn = standIn.loop!.node;
  return standIn;
}

export function connect(source: Node, target: Node, slots: number[]): Edge {
  const edge = new Edge(source, target, slots);
  if (slots.length === 0) source.edges = [...source.edges, edge];
  else if (source.edges !== source.exits) source.exits.push(edge);
  else {
    source.exits = extended(source.exits, edge);
    source.edges = source.exits;
  }
  target.incoming = extended(target.incoming, edge);
  return edge;
}

/** A node for each reachable block, by block number, with the real edges between them. */
export function buildNodes(graph: FlowGraph): (Node | undefined)[] {
  const nodes = new Array<Node | undefined>(graph.length).fill(undefined);
  const reachable = reachableBlocks(graph);
  for (const block of reachable) nodes[block] = new Node("block", block);
  for (const block of reachable) {
    const source = graph[block]!;
    const node = nodes[block]!;
    node.weight = Math.max(source.weight ?? 1, 1);
    node.convergent = source.convergent === true;
    node.multiway = isMultiway(source);
    const { successors } = source;
    if (successors.length > 2 || (successors.length === 2 && successors[0] === successors[1])) {
      for (const [target, slots] of slotsByTarget(source)) connect(node, nodes[target]!, slots);
    } else {
      for (let slot = 0; slot < successors.length; slot++) connect(node, nodes[successors[slot]!]!, [slot]);
    }
    if (!node.multiway && node.exits.length === 2) node.condition = { kind: "branch", block };
  }
  return nodes;
}
