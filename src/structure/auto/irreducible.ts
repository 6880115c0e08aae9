/**
 * Gives each cycle with several entries one new header. No block is copied.
 *
 *   top → a, b          top: entry = a or b
 *   a → b          →    loop { if (entry == a) { a }
 *   b → a                      b; entry = a }
 *
 * A whole strongly connected component becomes one loop, however tangled it is inside, so this never nests deeply.
 * Only edges from outside and edges that go backward pass through the header.
 */

import { intTable } from "../../support/tables.js";
import { naturalLoops } from "./loops.js";
import { connect, type Edge, type Loop, Node } from "./nodes.js";

export function isReducible(nodes: readonly Node[]): boolean {
  return nodes.every((node) =>
    node.incoming.every(({ source }) => source.order < node.order || node.dominates(source)),
  );
}

/** `firstLabel` is above every block's number. */
export function addEntryHeaders(nodes: readonly Node[], firstLabel: number): void {
  naturalLoops(nodes);
  const componentOf = intTable(nodes.length).fill(-1);
  let label = firstLabel;
  for (const first of nodes) {
    if (componentOf[first.order] !== -1) continue;
    const component = collectComponent(first, componentOf);
    if (component.length > 1) leadThroughHeader(component, componentOf, new Node("entry", label++));
  }
}

/** The loop in whose body a node is one step, where a header stands for its whole loop. */
function levelOf(node: Node): Loop | undefined {
  return node.heads ? node.heads.parent : node.loop;
}

function stepHolding(node: Node, level: Loop | undefined): Node {
  let loop = node.loop;
  if (loop === level) return node;
  while (loop!.parent !== level) loop = loop!.parent;
  return loop!.header;
}

/** Kosaraju's second pass, among the steps of one natural loop's body. */
function collectComponent(first: Node, componentOf: Int32Array): Node[] {
  const level = levelOf(first);
  const component = [first];
  componentOf[first.order] = first.order;
  for (const member of component) {
    for (const { source } of member.incoming) {
      const step = stepHolding(source, level);
      if (componentOf[step.order] !== -1) continue;
      componentOf[step.order] = first.order;
      component.push(step);
    }
  }
  return component;
}

function leadThroughHeader(component: readonly Node[], componentOf: Int32Array, header: Node): void {
  const level = levelOf(component[0]!);
  for (const member of component) {
    const kept: Edge[] = [];
    for (const edge of member.incoming) {
      const { source } = edge;
      const inside = componentOf[stepHolding(source, level).order] === componentOf[member.order];
      if (inside && (source.order < member.order || member.dominates(source))) {
        kept.push(edge);
        continue;
      }
      edge.entryLabel = member.label;
      edge.target = header;
      header.incoming.push(edge);
    }
    if (kept.length === member.incoming.length) continue;
    member.incoming = kept;
    connect(header, member, [header.exits.length]);
  }
}
