/**
 * The `auto` structurizer. It takes any graph in near-linear time and writes each block once, in an order that
 * respects every forward edge, so lanes that reach a join in the same turn of a loop arrive together.
 * docs/structurizer.md walks through the steps.
 */
import { type Dialect, type FlowGraph, isMultiway } from "../graph.js";
import type { Statement, Structured } from "../tree.js";
import { chooseContinueTarget } from "./continuing.js";
import { computeDominators } from "./dominators.js";
import { findLoops } from "./extents.js";
import type { GuardTally } from "./guards.js";
import { addHintEdges, hasHints } from "./hints.js";
import { addEntryHeaders, isReducible } from "./irreducible.js";
import { cutBackEdges } from "./loops.js";
import { buildNodes, type Node } from "./nodes.js";
import { placeNodes } from "./place.js";
import { copyBareReturns, foldShortCircuits } from "./remedies.js";
import { writeStatements } from "./write.js";

export function structureAutomatically(graph: FlowGraph, dialect: Dialect): Structured {
  let best = attempt(graph, buildNodes(graph), dialect, new Set());
  if (best.tally.count > 0) {
    const guarded = best.tally.labels;
    const nodes = buildNodes(graph);
    const folded = foldShortCircuits(graph, nodes, guarded);
    const copied = copyBareReturns(graph, nodes);
    if (folded || copied || graph.some((block) => isMultiway(block) || block.continueTarget !== undefined)) {
      const remedied = attempt(graph, nodes, dialect, guarded);
      if (remedied.tally.count < best.tally.count) best = remedied;
    }
  }
  return { body: best.body, guards: best.tally.count };
}

/** `guarded` holds the blocks that needed a guard in an earlier attempt. */
function attempt(
  graph: FlowGraph,
  nodes: readonly (Node | undefined)[],
  dialect: Dialect,
  guarded: ReadonlySet<number>,
): { body: Statement[]; tally: GuardTally } {
  const root = nodes[0]!;
  let ordering = computeDominators(root);
  if (hasHints(graph)) {
    addHintEdges(graph, nodes, guarded.size > 0);
    ordering = computeDominators(root);
  }
  if (!isReducible(ordering.nodes)) {
    addEntryHeaders(ordering.nodes, graph.length);
    ordering = computeDominators(root);
  }
  const loops = findLoops(ordering);
  const acyclic = cutBackEdges(ordering.nodes);
  loops.forEach(chooseContinueTarget);
  // Lanes that enter a case directly need not meet those that run on into it.
  placeNodes(acyclic, dialect, (node) => guarded.has(node.label) && !(node.heads?.header ?? node).dominatesConvergent);
  return writeStatements(acyclic[0]!, dialect);
}
