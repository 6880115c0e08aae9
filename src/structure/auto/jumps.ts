/**
 * The jumps that are under way at some point of the output: taken, but not yet at their target. They form a leftist
 * heap on the target's position, because the writer only ever asks for the nearest target and the farthest.
 */
import type { Statement } from "../tree.js";
import type { Node } from "./nodes.js";

/** The variable that says where a jump under way is going. */
export const NEXT = "next";

export class Jump {
  left: Jump | undefined = undefined;
  right: Jump | undefined = undefined;
  rank = 1;
  /** The greatest position of a target in this heap. */
  farthest: number;
  /** Every jump in this heap has met a test of `next`. */
  tested = false;

  /** `body` and `index` say where `next` must be set if the jump meets a test. No body: it is set already. */
  constructor(
    readonly target: Node,
    public body: Statement[] | undefined,
    readonly index: number,
  ) {
    this.farthest = target.position;
  }
}

/** A heap of jumps, known by the one with the nearest target. */
export type Jumps = Jump | undefined;

export function merged(first: Jumps, second: Jumps): Jumps {
  if (!first || !second) return first ?? second;
  if (second.target.position < first.target.position) return merged(second, first);
  passDownTested(first);
  const { left } = first;
  const right = merged(first.right, second)!;
  const swap = !left || left.rank < right.rank;
  first.left = swap ? right : left;
  first.right = swap ? left : right;
  first.rank = (first.right?.rank ?? 0) + 1;
  first.farthest = Math.max(first.farthest, right.farthest);
  return first;
}

export function allGoTo(jumps: Jump, node: Node): boolean {
  return jumps.target === node && jumps.farthest === node.position;
}

/** Ends the jumps to `node`, and returns those that go farther. */
export function land(jumps: Jumps, node: Node): Jumps {
  let rest = jumps;
  while (rest?.target === node) {
    passDownTested(rest);
    rest = merged(rest.left, rest.right);
  }
  return rest;
}

/** A jump sets `next` the first time that it is known to meet a test, and only then. */
function passDownTested(jump: Jump): void {
  if (!jump.tested) return;
  jump.tested = false;
  if (jump.left) jump.left.tested = true;
  if (jump.right) jump.right.tested = true;
  jump.body?.splice(jump.index, 0, { kind: "set", variable: NEXT, value: jump.target.label });
  jump.body = undefined;
}
