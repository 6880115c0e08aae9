/**
 * Picks the code that ends every turn of a loop, such as a `for` loop's increment. Jumps to it then are `continue`
 * and need no guard. SPIR-V wants such code to run on to the one back edge, and to leave the loop only there.
 */
import { type Loop, NO_LABEL, type Node } from "./nodes.js";

/** Needs the back edges cut. */
export function chooseContinueTarget(loop: Loop): void {
  const backEdges = loop.repeat.incoming;
  if (backEdges.length !== 1) return;
  const latch = backEdges[0]!.source;
  if (latch.loop !== loop || !isPlainLatch(latch)) return;
  const hinted = loop.header.continueHint?.target;
  const target = hinted && runsOnToLatch(hinted, latch, loop) ? hinted : joinBefore(latch, loop);
  if (target) loop.continueTarget = target;
}

/** The latch repeats the loop, or chooses between that and leaving it, and sets nothing on either edge. */
function isPlainLatch(latch: Node): boolean {
  if (latch.kind !== "block" || latch.multiway) return false;
  return latch.exits.every(
    ({ target, entryLabel }) =>
      entryLabel === NO_LABEL && (target === latch.loop!.repeat || target.loop !== latch.loop),
  );
}

/** The join from which straight-line code leads to the latch. */
function joinBefore(latch: Node, loop: Loop): Node | undefined {
  let node = latch;
  while (node.incoming.length === 1) {
    node = node.incoming[0]!.source;
    if (node.loop !== loop || node.edges.length !== 1) return undefined;
  }
  return node === loop.header ? undefined : node;
}

/** Every path from `start` reaches the latch, and every path to the latch comes through `start`. */
function runsOnToLatch(start: Node, latch: Node, loop: Loop): boolean {
  if (start.loop !== loop || start.kind === "repeat") return false;
  const region = new Set([latch]);
  for (const node of region) {
    if (node === loop.header) return false;
    if (node === start) continue;
    for (const { source } of node.incoming) region.add(source);
    if (node.heads && node === node.heads.header) {
      region.add(node.heads.node);
      region.add(node.heads.repeat);
    }
  }
  for (const node of region) {
    if (node !== latch && node.edges.some((edge) => !region.has(edge.target))) return false;
  }
  return region.has(start);
}
