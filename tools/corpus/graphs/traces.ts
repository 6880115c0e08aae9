/** The paths that seeded choices take through a graph and through its statement tree. */

import { fail } from "node:assert";
import type { FlowGraph } from "../../../src/structure/graph.js";
import type { Condition, Statement } from "../../../src/structure/tree.js";
import { seededPicker } from "./random.js";

/** Follows several seeded paths through both, and describes the first on which they differ. */
export function traceDifference(graph: FlowGraph, body: readonly Statement[], limit = 60): string | undefined {
  for (let seed = 0; seed < 6; seed++) {
    const [expected, actual] = [traceGraph(graph, seed, limit).join(), traceTree(graph, body, seed, limit).join()];
    if (actual !== expected) return `the graph runs ${expected}, and the tree runs ${actual}`;
  }
  return undefined;
}

/** The blocks that run, up to `limit` of them, when a seeded picker chooses each successor. */
function traceGraph(graph: FlowGraph, seed: number, limit: number): number[] {
  const pick = seededPicker(seed);
  const trace = [0];
  for (let { successors } = graph[0]!; successors.length > 0 && trace.length < limit; ) {
    trace.push(successors[pick(successors.length)]!);
    successors = graph[trace.at(-1)!]!.successors;
  }
  return trace;
}

type Outcome = "on" | "loop" | "switch" | "continue" | "stop";

/** The same for a statement tree. It throws where the tree breaks a rule of its own. */
function traceTree(graph: FlowGraph, body: readonly Statement[], seed: number, limit: number): number[] {
  const pick = seededPicker(seed);
  const trace: number[] = [];
  const values = new Map<string | number, number | boolean>();
  let idleTurns = 0;

  const read = (key: string | number): number | boolean => values.get(key) ?? fail(`${key} is read before it is set`);
  const runBlock = (block: number): void => {
    if (trace.length > 0 && graph[trace.at(-1)!]!.successors.length === 0) fail("a block runs after the last");
    trace.push(block);
    idleTurns = 0;
    values.set(block, graph[block]!.successors.length > 0 ? pick(graph[block]!.successors.length) : 0);
  };
  const holds = (condition: Condition): boolean => {
    switch (condition.kind) {
      case "branch":
        return read(condition.block) === 0;
      case "equals":
        return read(condition.variable) === condition.value;
      case "flag":
        return read(condition.flag) === true;
      case "not":
        return !holds(condition.operand);
      case "and":
        return holds(condition.left) && holds(condition.right);
      case "or":
        return holds(condition.left) || holds(condition.right);
      case "after":
        runBlock(condition.block);
        return holds(condition.condition);
    }
  };
  const runList = (statements: readonly Statement[]): Outcome => {
    for (const statement of statements) {
      const outcome = trace.length >= limit ? "stop" : run(statement);
      if (outcome !== "on") return outcome;
    }
    return "on";
  };
  const run = (statement: Statement): Outcome => {
    switch (statement.kind) {
      case "block":
        runBlock(statement.block);
        return "on";
      case "return":
        return statement.block === trace.at(-1) ? "stop" : fail("a return does not follow its block");
      case "set":
        values.set(statement.variable, statement.value);
        return "on";
      case "copy":
        values.set(statement.variable, read(statement.from));
        return "on";
      case "setFlag":
        values.set(statement.flag, typeof statement.value === "boolean" ? statement.value : holds(statement.value));
        return "on";
      case "if":
        return runList(holds(statement.condition) ? statement.whenTrue : statement.whenFalse);
      case "switch": {
        const { selector, cases } = statement;
        const value = read(selector.kind === "branch" ? selector.block : selector.variable) as number;
        for (let index = cases.findIndex((each) => each.values.includes(value)); ; index++) {
          const outcome = runList(cases[index]!.body);
          if (outcome !== "on" || !cases[index]!.fallsThrough) return outcome === "switch" ? "on" : outcome;
        }
      }
      case "loop":
        for (;;) {
          if (idleTurns++ > 10_000) fail("a loop turns without running a block");
          let outcome = runList(statement.body);
          if (outcome === "on" || outcome === "continue") outcome = runList(statement.continuing);
          if (outcome === "switch" || outcome === "continue") fail(`a stray ${outcome} leaves a loop`);
          if (outcome !== "on") return outcome === "loop" ? "on" : outcome;
        }
      case "break":
        return statement.from;
      case "continue":
        return "continue";
    }
  };
  if (runList(body) !== "stop") fail("the tree ends without a return");
  return trace.slice(0, limit);
}
