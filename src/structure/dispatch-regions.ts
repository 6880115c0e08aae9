/**
 * A dispatcher whose cases are whole regions, for code in which lanes must stay together. Only some blocks are reached
 * through the switch; the flow between those keeps its structure inside a case, as it does in emulators.
 *
 *   loop { switch (block) { case A: A; if (active) { store }  B; block = c ? A : C
 *                           case C: C; return } }
 */
import { pastLimit } from "../support/errors.js";
import { structureAutomatically } from "./auto/index.js";
import { CASES_PER_SWITCH } from "./dispatch.js";
import type { Dialect, FlowBlock, FlowGraph } from "./graph.js";
import { listsIn, type Statement, type Structured } from "./tree.js";

const BLOCK = "block";

/** The dispatcher is added to the graph as plain blocks, `auto` structures that, and those blocks become statements. */
export function dispatchRegions(graph: FlowGraph, dispatched: readonly number[], dialect: Dialect): Structured {
  if (dispatched.length > CASES_PER_SWITCH) {
    throw pastLimit(`a dispatcher over more than ${CASES_PER_SWITCH} regions does not fit in one switch`, {
      advice: "Use the auto structurizer.",
    });
  }
  const dispatcher = graph.length;
  const isDispatched = new Set(dispatched);
  /** The target of each block after the dispatcher. There is one on every edge to a dispatched block. */
  const targets: number[] = [];
  const rerouted = graph.map(({ successors, multiway, weight }): FlowBlock => {
    const route = (to: number): number => (isDispatched.has(to) ? dispatcher + targets.push(to) : to);
    return { successors: successors.map(route), multiway, weight };
  });
  rerouted.push({ successors: dispatched, multiway: true, continueTarget: dispatcher });
  const { body, guards } = structureAutomatically(
    rerouted.concat(targets.map(() => ({ successors: [dispatcher] }))),
    dialect,
  );

  const translate = (statements: Statement[]): void => {
    statements.forEach((statement, index) => {
      listsIn(statement).forEach(translate);
      if (statement.kind === "block" && statement.block > dispatcher) {
        statements[index] = { kind: "set", variable: BLOCK, value: targets[statement.block - dispatcher - 1]! };
      } else if (statement.kind === "loop" && statement.header === dispatcher) {
        statement.header = undefined;
      } else if (
        statement.kind === "switch" &&
        "block" in statement.selector &&
        statement.selector.block === dispatcher
      ) {
        statement.selector = { kind: "variable", variable: BLOCK };
        for (const each of statement.cases) each.values = each.values.map((slot) => dispatched[slot]!);
      }
    });
    const run = statements.findIndex((statement) => statement.kind === "block" && statement.block === dispatcher);
    if (run >= 0) statements.splice(run, 1);
  };
  translate(body);
  return { body, guards: guards + Math.max(dispatched.length - 1, 0) };
}
