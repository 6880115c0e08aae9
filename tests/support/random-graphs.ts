/** Seeded control-flow graphs, and the paths that seeded choices take through them and through statement trees. */
import type { FlowBlock, FlowGraph } from "../../src/structure/graph.js";
import type { Condition, Statement } from "../../src/structure/tree.js";

/** Returns a function that gives whole numbers below its argument. */
export function seededPicker(seed: number): (bound: number) => number {
  let state = seed;
  return (bound) => {
    state = (state + 0x9e3779b9) | 0;
    let mixed = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    mixed = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97);
    return ((mixed ^ (mixed >>> 15)) >>> 0) % bound;
  };
}

/** Any graph: irreducible, endless, partly unreachable, with equal targets, and now and then with senseless hints. */
export function randomGraph(seed: number): FlowGraph {
  const pick = seededPicker(seed);
  const size = 2 + pick(pick(4) === 0 ? 60 : 16);
  const backward = [0, 8, 20, 45][pick(4)]!;
  const reach = [3, 6, size][pick(3)]!;
  const hints = pick(4) === 0;
  const target = (from: number): number =>
    pick(100) < backward ? Math.max(0, from - pick(reach)) : Math.min(size - 1, from + 1 + pick(reach));
  return Array.from({ length: size }, (_, block): FlowBlock => {
    const count = block === size - 1 ? [0, 0, 0, 1][pick(4)]! : [0, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2, 2, 3, 5][pick(14)]!;
    return {
      successors: Array.from({ length: block === 0 ? count || 2 : count }, () => target(block)),
      multiway: pick(12) === 0,
      convergent: pick(10) === 0,
      weight: [0, 1, 5, 50][pick(4)]!,
      merge: hints && pick(3) === 0 ? target(block) : undefined,
      continueTarget: hints && pick(8) === 0 ? target(block) : undefined,
    };
  });
}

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

function fail(message: string): never {
  throw new Error(message);
}
