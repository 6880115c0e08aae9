/**
 * The dispatcher that emulators fall back on: a loop around a switch on the block number.
 *
 *   0: if c → 1, 2          if (c) next = 1 else next = 2
 *   1: → 2             →    loop { switch (next) { case 1: next = 2
 *   2: return                                      case 2: return } }
 *
 * Lanes that part never meet again on purpose, so it does not suit convergent operations.
 */
import { type FlowGraph, isMultiway, reachableBlocks, slotsByTarget } from "./graph.js";
import { ifThen, type Statement, type Structured, type SwitchCase } from "./tree.js";

const NEXT = "next";

/** SPIR-V allows 16,383 cases in one switch. Larger graphs get several, one after the other. */
export const CASES_PER_SWITCH = 16_000;

export function structureByDispatch(graph: FlowGraph): Structured {
  const reachable = reachableBlocks(graph);
  // A first block that runs only once stays ahead of the loop, where it still dominates the rest.
  const startsOnce = reachable.every((block) => !graph[block]!.successors.includes(0));
  const blocks = startsOnce ? reachable.slice(1) : reachable;
  const caseOf = new Int32Array(graph.length);
  blocks.forEach((block, index) => {
    caseOf[block] = index;
  });
  const paged = blocks.length > CASES_PER_SWITCH;
  const goTo = (block: number): Statement[] => {
    const jump: Statement[] = [{ kind: "set", variable: NEXT, value: block }];
    if (paged) jump.push({ kind: "set", variable: "page", value: Math.floor(caseOf[block]! / CASES_PER_SWITCH) });
    return jump;
  };

  const pages: SwitchCase[] = [];
  for (let first = 0; first < blocks.length; first += CASES_PER_SWITCH) {
    const cases = blocks
      .slice(first, first + CASES_PER_SWITCH)
      .map((block) => plainCase([block], blockStatements(graph, block, goTo)));
    pages.push(plainCase([pages.length], [switchOn(NEXT, cases)]));
  }
  const start = startsOnce ? blockStatements(graph, 0, goTo) : goTo(0);
  if (blocks.length === 0) return { body: start, guards: 0 };
  const body = paged ? [switchOn("page", pages)] : pages[0]!.body;
  return { body: [...start, { kind: "loop", body, continuing: [] }], guards: blocks.length - 1 };
}

function blockStatements(graph: FlowGraph, block: number, goTo: (block: number) => Statement[]): Statement[] {
  const run: Statement = { kind: "block", block };
  const targets = [...slotsByTarget(graph[block]!)];
  if (targets.length === 0) return [run, { kind: "return", block }];
  if (targets.length === 1) return [run, ...goTo(targets[0]![0])];
  if (isMultiway(graph[block]!)) {
    const cases = targets.map(([target, slots]) => plainCase(slots, goTo(target)));
    return [run, { kind: "switch", selector: { kind: "branch", block }, cases }];
  }
  return [run, ifThen({ kind: "branch", block }, goTo(targets[0]![0]), goTo(targets[1]![0]))];
}

function plainCase(values: number[], body: Statement[]): SwitchCase {
  return { values, body, fallsThrough: false };
}

function switchOn(variable: string, cases: SwitchCase[]): Statement {
  return { kind: "switch", selector: { kind: "variable", variable }, cases };
}
