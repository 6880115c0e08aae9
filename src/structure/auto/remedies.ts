/** Two rewrites that remove common guards. Each has a price, so they are tried only where a guard turned up. */

import { overBudget } from "../../support/budgets.js";
import type { FlowGraph } from "../graph.js";
import { type Condition, not } from "../tree.js";
import { Edge, Node } from "./nodes.js";

/**
 * Folds two branches that share a guarded target into one. `b`'s code still runs only where it did.
 *
 *   a: → b, Y
 *   b: → X, Y     →     a && b: → X, Y
 *
 * `nodes` is by block number, and loses the blocks that are folded away. Returns whether there were any.
 */
export function foldShortCircuits(graph: FlowGraph, nodes: (Node | undefined)[], guarded: Set<number>): boolean {
  const sizes = new Map<Node, number>();
  const isFoldable = (node: Node): boolean => {
    const { merge, continueTarget } = graph[node.label]!;
    return node.condition !== undefined && merge === undefined && continueTarget === undefined;
  };
  const foldInto = (first: Node, side: number): boolean => {
    const second = first.exits[side]!.target;
    const shared = first.exits[1 - side]!.target;
    if (second === first || second.label === 0 || second.incoming.length !== 1 || !isFoldable(second)) return false;
    if (!guarded.has(shared.label) || !second.exits.some((edge) => edge.target === shared)) return false;
    const size = (sizes.get(first) ?? 1) + (sizes.get(second) ?? 1);
    if (overBudget("foldedBranches", size)) return false;
    sizes.set(first, size);
    absorbBranch(first, side);
    nodes[second.label] = undefined;
    return true;
  };

  const worklist = nodes.filter((node) => node !== undefined);
  for (const node of worklist) {
    if (!nodes[node.label] || !isFoldable(node) || !(foldInto(node, 0) || foldInto(node, 1))) continue;
    worklist.push(node);
    if (node.incoming.length === 1) worklist.push(node.incoming[0]!.source);
  }
  return sizes.size > 0;
}

/** Afterwards the exit on `side` leads where the second branch's unshared exit did. */
function absorbBranch(first: Node, side: number): void {
  const second = first.exits[side]!.target;
  const shared = first.exits[1 - side]!.target;
  const ownSide = second.exits[0]!.target === shared ? 1 : 0;
  const test = ownSide === side ? second.condition! : not(second.condition!);
  const right: Condition = { kind: "after", block: second.label, condition: test };
  first.condition = { kind: side === 0 ? "and" : "or", left: first.condition!, right };
  first.weight += second.weight;
  first.convergent ||= second.convergent;

  const own = second.exits[ownSide]!;
  const edge = new Edge(first, own.target, [side]);
  first.exits[side] = edge;
  own.target.incoming[own.target.incoming.indexOf(own)] = edge;
  shared.incoming.splice(shared.incoming.indexOf(second.exits[1 - ownSide]!), 1);
}

/** Gives each jump to a block that does nothing but return its own copy. Returns whether there were any. */
export function copyBareReturns(graph: FlowGraph, nodes: readonly (Node | undefined)[]): boolean {
  const merges = new Set(graph.map((block) => block.merge));
  let copied = false;
  for (const node of nodes) {
    if (!node || node.exits.length > 0 || graph[node.label]!.weight !== 0 || merges.has(node.label)) continue;
    for (const edge of node.incoming.splice(1)) {
      edge.target = new Node("block", node.label);
      edge.target.incoming.push(edge);
      copied = true;
    }
  }
  return copied;
}
