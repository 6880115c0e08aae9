/** Reads the statement tree back from a function that the structure pass has laid out, for targets that print one. */
import type { Func } from "../ir/func.js";
import type { Block } from "../ir/inst.js";
import { op } from "../ir/ops/index.js";

export interface BlockCase {
  /** Index into the header's successors, as `SwitchCases.targets` has it. 0 is also the default. */
  successor: number;
  body: BlockStatement[];
  /** The end of the body runs on into the next case. Never under a dialect without `fallThrough`. */
  fallsThrough: boolean;
}

export type BlockStatement =
  /** The block's phis take the values of the edge that led here, and its instructions run. */
  | { kind: "code"; block: Block }
  /** An edge into a block with phis. Their operands are read here, all before any phi changes. */
  | { kind: "edge"; from: Block; to: Block }
  /** The terminator of a block with no successor. */
  | { kind: "exit"; block: Block }
  /** On the condition of the header's terminator. */
  | { kind: "if"; header: Block; whenTrue: BlockStatement[]; whenFalse: BlockStatement[] }
  | { kind: "switch"; header: Block; cases: BlockCase[] }
  /**
   * With `breakIf`, the loop ends after `continuing` where the condition of that block's terminator equals `when`.
   * `continuing` then ends with both of the block's edges, though only one is taken.
   */
  | { kind: "loop"; header: Block; body: BlockStatement[]; continuing: BlockStatement[]; breakIf?: BreakIf }
  /** Leaves the innermost loop or switch. */
  | { kind: "break"; from: "loop" | "switch" }
  | { kind: "continue" };

export interface BreakIf {
  block: Block;
  when: boolean;
}

/** Where a jump may go other than on to the next block. */
interface Surroundings {
  /** The block that running out of the current list leads to. */
  end: Block | null;
  loop: Block | null;
  switchMerge: Block | null;
}

/** Recursion is safe here, because the structure pass bounds the nesting. */
export function statementsOf(fn: Func): BlockStatement[] {
  const body: BlockStatement[] = [];
  readFrom(fn.blocks[0]!, body, { end: null, loop: null, switchMerge: null });
  return body;
}

function readFrom(start: Block | null, out: BlockStatement[], around: Surroundings): void {
  for (let block = start; block; ) {
    block = block.continueTarget ? readLoop(block, out) : readBlock(block, out, around);
  }
}

/** Returns the block that the list goes on with, if it does. */
function readBlock(block: Block, out: BlockStatement[], around: Surroundings): Block | null {
  out.push({ kind: "code", block });
  if (block.successors.length === 0) {
    out.push({ kind: "exit", block });
    return null;
  }
  if (block.terminator!.op === op.jump) return readEdge(block, block.successors[0]!, out, around);
  if (block.terminator!.op === op.switch) return readSwitch(block, out, around);

  // A branch with no merge of its own leaves the loop on one side and goes on with the list on the other.
  const end = block.continueTarget === null ? block.merge : null;
  const next = end ?? block.successors.find((successor) => successor !== around.loop!.merge)!;
  const [whenTrue, whenFalse] = block.successors.map((to) => readArm(block, to, { ...around, end: next }));
  out.push({ kind: "if", header: block, whenTrue: whenTrue!, whenFalse: whenFalse! });
  return next;
}

function readArm(from: Block, to: Block, around: Surroundings): BlockStatement[] {
  const arm: BlockStatement[] = [];
  readFrom(readEdge(from, to, arm, around), arm, around);
  return arm;
}

function readEdge(from: Block, to: Block, out: BlockStatement[], around: Surroundings): Block | null {
  if (to.phis.length > 0) out.push({ kind: "edge", from, to });
  if (to === around.end) return null;
  if (to === around.switchMerge) out.push({ kind: "break", from: "switch" });
  else if (to === around.loop?.merge) out.push({ kind: "break", from: "loop" });
  else if (to === around.loop?.continueTarget) out.push({ kind: "continue" });
  else return to;
  return null;
}

function readSwitch(header: Block, out: BlockStatement[], around: Surroundings): Block {
  const merge = header.merge!;
  const targets = header.successors.map((to, successor) => ({ to, successor })).sort((a, b) => a.to.id - b.to.id);
  const cases = targets.map(({ to, successor }, index): BlockCase => {
    const next = targets[index + 1]?.to;
    const runsOn =
      next !== undefined && next !== merge && next.predecessors.some((from) => from !== header && from.id < next.id);
    const body = readArm(header, to, { end: runsOn ? next : merge, loop: around.loop, switchMerge: merge });
    return { successor, body, fallsThrough: runsOn };
  });
  out.push({ kind: "switch", header, cases });
  return merge;
}

function readLoop(header: Block, out: BlockStatement[]): Block {
  const continueTarget = header.continueTarget!;
  const body: BlockStatement[] = [];
  const inBody = { end: continueTarget, loop: header, switchMerge: null };
  readFrom(readBlock(header, body, inBody), body, inBody);

  const latch = header.predecessors.find((from) => from.id >= continueTarget.id)!;
  const continuing: BlockStatement[] = [];
  const inContinuing = { end: null, loop: header, switchMerge: null };
  for (let block = continueTarget; block !== latch; ) {
    block = block.continueTarget ? readLoop(block, continuing) : readBlock(block, continuing, inContinuing)!;
  }
  continuing.push({ kind: "code", block: latch });
  for (const to of latch.successors) {
    if (to.phis.length > 0) continuing.push({ kind: "edge", from: latch, to });
  }
  const breakIf = latch.successors.length > 1 ? { block: latch, when: latch.successors[0] !== header } : undefined;
  out.push({ kind: "loop", header, body, continuing, breakIf });
  return header.merge!;
}
