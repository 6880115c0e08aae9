/**
 * Decides where each node is written. With the back edges cut, that follows the dominator tree: a successor with one
 * predecessor goes into the arm, and joins follow their dominator in reverse postorder.
 *
 * Two things keep the result shallow. Where one arm never runs on, the other follows the `if`:
 *
 *   if (c) { return } else { A }   →   if (c) { return }  A
 *
 * And an arm past the depth budget is hoisted to the top level of its loop, with every join that it leads to. There
 * the budget starts afresh, so a long else-if chain costs one guard for each budget's worth of links.
 */
import type { Dialect } from "../graph.js";
import { checkNesting } from "../tree.js";
import { type Edge, NO_LABEL, type Node, standInFor } from "./nodes.js";

/** So close to the top level of a loop, hoisting would add a guard and gain no depth. */
const MIN_HOISTED_DEPTH = 3;

/** One way out of a two-way branch. */
interface Side {
  arm: Node | undefined;
  /** It never runs on to the code after the `if`. */
  closed: boolean;
  continues: boolean;
}

/** `wantsFallThrough` is asked about cases that an unhinted switch could run on into. */
export function placeNodes(nodes: readonly Node[], dialect: Dialect, wantsFallThrough: (node: Node) => boolean): void {
  const placer = new Placer(nodes, dialect, wantsFallThrough);
  for (const node of nodes) placer.place(node);
  numberPositions(nodes[0]!);
}

class Placer {
  // All by the node's order.
  /** The earliest dominator of a join that the node's subtree jumps to, within the node's loop. */
  private readonly earliestJoinParent: number[];
  private readonly continues: boolean[];
  private readonly depths: number[];
  /** The nearest ancestor at the top level of the node's loop. */
  private readonly anchors: Node[];

  constructor(
    nodes: readonly Node[],
    private readonly dialect: Dialect,
    private readonly wantsFallThrough: (node: Node) => boolean,
  ) {
    this.earliestJoinParent = nodes.map(() => nodes.length);
    this.continues = nodes.map(() => false);
    this.depths = nodes.map(() => 0);
    this.anchors = nodes.slice();
    for (const node of nodes) {
      if (node === node.loop?.header) node.parent = node.loop.node;
      else if (node.dominator) node.parent = standInFor(node.dominator, node.loop);
    }
    this.findWhereSubtreesGo(nodes);
  }

  private findWhereSubtreesGo(nodes: readonly Node[]): void {
    const { earliestJoinParent, continues } = this;
    for (const node of nodes) {
      for (const { target } of node.exits) {
        const { order } = standInFor(node, target.loop);
        if (endsTurn(target)) continues[order] = true;
        else earliestJoinParent[order] = Math.min(earliestJoinParent[order]!, target.parent!.order);
      }
    }
    for (let order = nodes.length - 1; order > 0; order--) {
      const node = nodes[order]!;
      const parent = node.parent!;
      if (parent.loop !== node.loop) continue;
      earliestJoinParent[parent.order] = Math.min(earliestJoinParent[parent.order]!, earliestJoinParent[order]!);
      if (continues[order]) continues[parent.order] = true;
    }
  }

  place(node: Node): void {
    const { parent, loop } = node;
    if (!parent) return;
    if (loop && (node === loop.header || node === loop.continueTarget)) {
      this.setDepth(node, this.depths[loop.node.order]! + 1);
    } else if (node.incoming.some((edge) => this.wasHoistedAway(edge, parent))) {
      this.follow(node, this.anchors[parent.order]!);
    } else if (isArmOf(node, parent) && node !== this.armThatFollows(parent)) {
      if (isLoneBlock(node) || this.hasRoomForArms(parent)) this.nest(node, parent);
      else this.follow(node, this.anchors[parent.order]!);
    } else if (this.joinCase(node, parent)) {
      this.nest(node, parent);
    } else {
      this.follow(node, parent);
    }
  }

  private follow(node: Node, parent: Node): void {
    node.parent = parent;
    parent.followers.push(node);
    this.setDepth(node, this.depths[parent.order]!);
    const anchor = this.anchors[parent.order]!;
    if (anchor !== parent) this.anchors[node.order] = anchor;
  }

  private nest(node: Node, parent: Node): void {
    node.isArm = true;
    this.setDepth(node, this.depths[parent.order]! + 1);
    this.anchors[node.order] = this.anchors[parent.order]!;
  }

  private setDepth(node: Node, depth: number): void {
    checkNesting(depth);
    this.depths[node.order] = depth;
  }

  private wasHoistedAway({ source }: Edge, parent: Node): boolean {
    return this.anchors[standInFor(source, parent.loop).order] !== this.anchors[parent.order];
  }

  private hasRoomForArms(parent: Node): boolean {
    const depth = this.depths[parent.order]!;
    const budget = parent.hinted ? this.dialect.maxHintedDepth : this.dialect.maxDepth;
    return depth < budget || depth - this.depths[this.anchors[parent.order]!.order]! < MIN_HOISTED_DEPTH;
  }

  private armThatFollows(branch: Node): Node | undefined {
    if (branch.multiway || (branch.mergeHint && branch.mergeHint.target.loop === branch.loop)) return undefined;
    const first = this.side(branch.exits[0]!);
    const second = this.side(branch.exits[1]!);
    if (!first.closed) return second.closed ? first.arm : undefined;
    if (!second.closed) return second.arm;
    if (first.continues !== second.continues) return first.continues ? first.arm : second.arm;
    // An if and else that end the turn together reconverge sooner than a `continue` does.
    if (first.continues && this.depths[branch.order]! < this.dialect.maxDepth / 2) return undefined;
    return (first.arm?.dominatedWeight ?? 0) > (second.arm?.dominatedWeight ?? 0) ? first.arm : second.arm;
  }

  private side({ source, target }: Edge): Side {
    if (target.loop !== source.loop) return { arm: undefined, closed: true, continues: false };
    if (endsTurn(target)) return { arm: undefined, closed: true, continues: true };
    if (!isArmOf(target, source)) return { arm: undefined, closed: false, continues: false };
    const closed = this.earliestJoinParent[target.order]! >= target.order;
    return { arm: target, closed, continues: this.continues[target.order]! };
  }

  /** Makes a join that a switch also goes to into a case, if just one other case leads to it and may run on. */
  private joinCase(join: Node, parent: Node): boolean {
    if (!this.dialect.fallThrough || !parent.multiway || parent.mergeHint?.target === join) return false;
    if (!parent.hinted && !this.wantsFallThrough(join)) return false;
    const fromCases = join.incoming.filter((edge) => edge.source !== parent);
    if (fromCases.length !== join.incoming.length - 1 || fromCases.length === 0) return false;
    const direct = join.incoming.find((edge) => edge.source === parent)!;
    if (direct.slots.length === 0 || direct.entryLabel !== NO_LABEL) return false;
    let previous = standInFor(fromCases[0]!.source, join.loop);
    while (previous.parent !== parent) previous = previous.parent!;
    const first = previous.heads?.header ?? previous;
    if (!previous.isArm || previous.fallsInto || !fromCases.every((edge) => first.dominates(edge.source))) return false;
    previous.fallsInto = join;
    return true;
  }
}

/** Hoisting it would cost a guard and save just one level. */
function isLoneBlock(node: Node): boolean {
  return node.kind === "block" && node.dominatedCount === 1 && node.exits.length < 2;
}

function endsTurn(node: Node): boolean {
  return node.kind === "repeat" || node === node.loop?.continueTarget;
}

function isArmOf(node: Node, parent: Node): boolean {
  if (parent.kind !== "block" || node.incoming.length !== 1 || node.incoming[0]!.source !== parent) return false;
  return parent.exits.length > 1 || (parent.multiway && parent.hinted && !parent.hintedAsLoop);
}

/** The node that is written inside the arm or case that an edge starts, if the edge is more than a jump. */
export function armOf({ source, target }: Edge): Node | undefined {
  return target.isArm && target.parent === source ? target : undefined;
}

/** Puts a switch's exits in the order of its cases: one that is run on into comes right after its predecessor. */
function orderCases(node: Node): void {
  const edgeTo = new Map(node.exits.map((edge) => [edge.target, edge]));
  const runOnInto = new Set(node.exits.map((edge) => armOf(edge)?.fallsInto));
  const ordered: Edge[] = [];
  for (const edge of node.exits) {
    if (runOnInto.has(edge.target)) continue;
    ordered.push(edge);
    for (let next = armOf(edge)?.fallsInto; next; next = next.fallsInto) ordered.push(edgeTo.get(next)!);
  }
  node.exits = ordered;
}

/** Walks the nodes in the order of writing, and gathers each run of followers into one sequence. */
function numberPositions(root: Node): void {
  const nodes = [root];
  const sequences: (Node[] | undefined)[] = [undefined];
  const visitLater = (node: Node | undefined, sequence?: Node[]): void => {
    if (!node) return;
    nodes.push(node);
    sequences.push(sequence);
  };
  for (let position = 0; nodes.length > 0; position++) {
    const node = nodes.pop()!;
    let sequence = sequences.pop();
    if (!sequence) sequence = node.sequence = [];
    sequence.push(node);
    node.position = position;
    for (let index = node.followers.length - 1; index >= 0; index--) visitLater(node.followers[index], sequence);
    if (node.kind === "loop") {
      const { repeat, continueTarget, header } = node.heads!;
      visitLater(repeat);
      if (continueTarget !== repeat) visitLater(continueTarget);
      visitLater(header);
    }
    if (node.multiway) orderCases(node);
    for (let index = node.exits.length - 1; index >= 0; index--) visitLater(armOf(node.exits[index]!));
  }
}
