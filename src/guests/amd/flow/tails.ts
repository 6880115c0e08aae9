/**
 * Undoes tail duplication. LLVM copies the instructions of a join into its predecessors, which hides where the
 * lanes of an `if` come together again.
 *
 *        s_cbranch_execz join                s_cbranch_execz join
 *        A                                   A
 *        s_or exec, exec, S       →    join: s_or exec, exec, S
 *        s_branch next                       s_branch next
 *  join: s_or exec, exec, S
 *        s_branch next
 */

import { concatMap } from "../../../support/lists.js";
import { byteTable, intTable } from "../../../support/tables.js";
import { Instruction } from "../isa/instruction.js";
import { writesExec } from "../isa/writes.js";
import { FlowNode, JUMP, orderNodes, type Step } from "./graph.js";

/** Returns the nodes that are left, in reverse postorder. The first is the entry. */
export function mergeTails(entry: FlowNode): FlowNode[] {
  for (;;) {
    const nodes = tidy(entry);
    let changed = false;
    for (const group of groupByExit(nodes)) changed = mergeGroup(group) || changed;
    if (!changed) return nodes;
  }
}

/** Skips nodes that only jump, and joins each node to a predecessor that it has to itself. */
function tidy(entry: FlowNode): FlowNode[] {
  const before = orderNodes(entry);
  let changed = false;
  for (const node of before.toReversed()) {
    if (node.successors.some((next) => skipEmpty(next) !== next)) {
      node.successors = node.successors.map(skipEmpty);
      changed = true;
    }
    if (node.exit.kind === "test" && node.successors[0] === node.successors[1]) jumpTo(node, node.successors[0]!);
  }
  const nodes = changed ? orderNodes(entry) : before;
  const predecessors = intTable(nodes.length);
  predecessors[0] = 1;
  for (const node of nodes) {
    for (const successor of node.successors) predecessors[successor.index]!++;
  }
  const absorbed = byteTable(nodes.length);
  for (const node of nodes) {
    if (absorbed[node.index]) continue;
    const pieces = [node.steps];
    while (node.exit.kind === "jump" && predecessors[node.successors[0]!.index] === 1) {
      const next = node.successors[0]!;
      absorbed[next.index] = 1;
      pieces.push(next.steps);
      node.exit = next.exit;
      node.successors = next.successors;
    }
    if (pieces.length > 1) node.steps = concatMap(pieces, (steps) => steps);
  }
  return absorbed.includes(1) ? orderNodes(entry) : nodes;
}

/** Empty nodes may form a cycle, so only forward steps are followed after the first. */
function skipEmpty(start: FlowNode): FlowNode {
  let node = start;
  while (node.steps.length === 0 && node.exit.kind === "jump") {
    const next = node.successors[0]!;
    if (next.index <= node.index) return next;
    node = next;
  }
  return node;
}

function jumpTo(node: FlowNode, target: FlowNode): void {
  node.exit = JUMP;
  node.successors = [target];
}

const WAYS_OUT = ["end", "jump", "back", "scc", "vcc", "exec"];

/**
 * The sets of nodes that leave in the same way for the same places. A jump into a loop and a jump round it stay apart:
 * joined, they would give the loop a second header.
 */
function groupByExit(nodes: readonly FlowNode[]): FlowNode[][] {
  const groups = new Map<number, FlowNode[]>();
  for (const node of nodes) {
    const { exit, successors } = node;
    if (exit.kind !== "test" && !WAYS_OUT.includes(exit.kind)) continue;
    if (exit.kind === "jump" && node.steps.length === 0) continue;
    const places = (successors[0]?.index ?? 0) * nodes.length + (successors[1]?.index ?? 0);
    const way = exit.kind === "jump" && successors[0]!.index <= node.index ? "back" : exit.kind;
    const key = places * WAYS_OUT.length + WAYS_OUT.indexOf(exit.kind === "test" ? exit.register : way);
    const group = groups.get(key);
    if (group === undefined) groups.set(key, [node]);
    else group.push(node);
  }
  return [...groups.values()].filter((group) => group.length > 1);
}

/** Sorted by their steps read backwards, the nodes that end alike are neighbours, and a whole tail comes first. */
function mergeGroup(group: FlowNode[]): boolean {
  group.sort(compareTails);
  let changed = false;
  let join = group[0]!;
  for (const node of group.slice(1)) {
    const shared = sharedLength(join, node);
    const length = shared === join.steps.length && join.index !== 0 ? shared : fromFirstExecWrite(node, shared);
    if (length === undefined) {
      join = node;
      continue;
    }
    if (length < join.steps.length || join.index === 0) join = splitOffTail(join, length);
    node.steps = node.steps.slice(0, node.steps.length - length);
    jumpTo(node, join);
    changed = true;
  }
  return changed;
}

/**
 * Where the original join is gone, only copies are left. Their shared part counts from its first write of EXEC:
 * merging any more would tangle branches that just happen to end alike.
 */
function fromFirstExecWrite({ steps }: FlowNode, shared: number): number | undefined {
  for (let length = shared; length > 0; length--) {
    const step = steps[steps.length - length]!;
    if (step instanceof Instruction && writesExec(step)) return length;
  }
  return undefined;
}

function splitOffTail(node: FlowNode, length: number): FlowNode {
  const cut = node.steps.length - length;
  const tail = new FlowNode(node.steps[cut]?.offset ?? node.offset);
  tail.steps = node.steps.slice(cut);
  tail.exit = node.exit;
  tail.successors = node.successors;
  node.steps = node.steps.slice(0, cut);
  jumpTo(node, tail);
  return tail;
}

function sharedLength(a: FlowNode, b: FlowNode): number {
  const most = Math.min(a.steps.length, b.steps.length);
  let length = 0;
  while (length < most && compareSteps(a.steps.at(-1 - length)!, b.steps.at(-1 - length)!) === 0) length++;
  return length;
}

function compareTails(a: FlowNode, b: FlowNode): number {
  const shared = sharedLength(a, b);
  const [stepA, stepB] = [a.steps.at(-1 - shared), b.steps.at(-1 - shared)];
  return stepA && stepB ? compareSteps(stepA, stepB) : a.steps.length - b.steps.length;
}

function compareSteps(a: Step, b: Step): number {
  if (a instanceof Instruction && b instanceof Instruction) {
    const difference = a.word0 - b.word0 || a.word1 - b.word1 || a.literal - b.literal;
    if (difference !== 0) return difference;
  }
  const [keyA, keyB] = [identity(a), identity(b)];
  return keyA < keyB ? -1 : Number(keyA > keyB);
}

/** What tells a step from another with the same first words. */
function identity(step: Step): string {
  if (step instanceof Instruction) {
    const readsProgramCounter = /^s_(getpc|swappc|call)_b64$/.test(step.name);
    return `instruction ${readsProgramCounter ? step.offset : step.addressWords}`;
  }
  if (step.kind === "reload") return `reload ${step.to} ${step.from} ${step.lane}`;
  return `moves ${step.opener.word0} ${JSON.stringify(step.moves)}`;
}
