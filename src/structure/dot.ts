/** Graphviz pictures of a graph before and after it is structured. */
import { blockName, dumpCondition, dumpSimple, type NameOf } from "./dump.js";
import { type FlowGraph, isMultiway, slotsByTarget } from "./graph.js";
import type { IfStatement, LoopStatement, Statement, SwitchStatement } from "./tree.js";

const OPENING = ["digraph flow {", '  node [shape=box, fontname="monospace"];'];

/** Names come from the caller, and must stay text. */
function quoted(text: string): string {
  return `"${text
    .replace(/["\\]/g, "\\$&")
    .replace(/&/g, "&amp;")
    .replace(/\r\n?|\n/g, "\\n")}"`;
}

function edge(from: number, to: number, label: string, style = "solid"): string {
  return `  n${from} -> n${to} [label=${quoted(label)}, style=${style}];`;
}

/** Hints are dashed. */
export function dotOfGraph(graph: FlowGraph, nameOf: NameOf = blockName): string {
  const lines = [...OPENING];
  graph.forEach((block, from) => {
    lines.push(`  n${from} [label=${quoted(nameOf(from))}];`);
    const targets = slotsByTarget(block);
    for (const [to, slots] of targets) {
      const twoWay = targets.size === 2 ? String(slots[0] === 0) : "";
      lines.push(edge(from, to, isMultiway(block) ? slots.join(", ") : twoWay));
    }
    if (block.merge !== undefined) lines.push(edge(from, block.merge, "merge", "dashed"));
    if (block.continueTarget !== undefined) lines.push(edge(from, block.continueTarget, "continue", "dashed"));
  });
  return `${lines.join("\n")}\n}\n`;
}

/** The flow of a statement tree, with a frame around each loop. */
export function dotOfStatements(statements: readonly Statement[], nameOf: NameOf = blockName): string {
  const drawing = new Drawing(nameOf);
  drawing.list(statements, [], { loop: [], switch: [], continue: [] });
  return `${[...OPENING, ...drawing.nodes, ...drawing.edges].join("\n")}\n}\n`;
}

/** An edge whose target is not drawn yet. */
interface LooseEnd {
  from: number;
  label: string;
}

/** The loose ends that wait for the end of the innermost loop, of the innermost switch and of the turn. */
type Waiting = Record<"loop" | "switch" | "continue", LooseEnd[]>;

class Drawing {
  readonly nodes: string[] = [];
  readonly edges: string[] = [];
  private count = 0;

  constructor(private readonly nameOf: NameOf) {}

  /** Returns the ends that run out of the list. */
  list(statements: readonly Statement[], entering: LooseEnd[], waiting: Waiting): LooseEnd[] {
    return statements.reduce((ends, statement) => this.statement(statement, ends, waiting), entering);
  }

  private statement(statement: Statement, ends: LooseEnd[], waiting: Waiting): LooseEnd[] {
    if (statement.kind === "if") return this.selection(statement, ends, waiting);
    if (statement.kind === "switch") return this.switch(statement, ends, waiting);
    if (statement.kind === "loop") return this.loop(statement, ends);
    if (statement.kind === "break" || statement.kind === "continue") {
      for (const end of ends) waiting[statement.kind === "break" ? statement.from : "continue"].push(end);
      return [];
    }
    const from = this.node(dumpSimple(statement, this.nameOf), statement.kind === "block" ? "box" : "plaintext", ends);
    return statement.kind === "return" ? [] : [{ from, label: "" }];
  }

  private node(text: string, shape: string, entering: readonly LooseEnd[]): number {
    this.nodes.push(`  n${this.count} [label=${quoted(text)}, shape=${shape}];`);
    this.tie(entering, this.count);
    return this.count++;
  }

  private tie(ends: readonly LooseEnd[], to: number): void {
    for (const { from, label } of ends) this.edges.push(edge(from, to, label));
  }

  private selection({ condition, whenTrue, whenFalse }: IfStatement, ends: LooseEnd[], waiting: Waiting): LooseEnd[] {
    const from = this.node(dumpCondition(condition, this.nameOf), "diamond", ends);
    const afterTrue = this.list(whenTrue, [{ from, label: "true" }], waiting);
    return afterTrue.concat(this.list(whenFalse, [{ from, label: "false" }], waiting));
  }

  private switch({ selector, cases }: SwitchStatement, ends: LooseEnd[], outer: Waiting): LooseEnd[] {
    const onBranch = selector.kind === "branch";
    const from = this.node(onBranch ? `${this.nameOf(selector.block)}?` : selector.variable, "diamond", ends);
    const waiting: Waiting = { ...outer, switch: [] };
    let runningOn: LooseEnd[] = [];
    for (const { values, body, fallsThrough } of cases) {
      const label = (onBranch ? values : values.map(this.nameOf)).join(", ");
      const after = this.list(body, [...runningOn, { from, label }], waiting);
      runningOn = fallsThrough ? after : [];
      if (!fallsThrough) for (const end of after) waiting.switch.push(end);
    }
    return waiting.switch;
  }

  private loop({ body, continuing }: LoopStatement, ends: LooseEnd[]): LooseEnd[] {
    this.nodes.push(`  subgraph cluster_${this.count} {`);
    const from = this.node("loop", "ellipse", ends);
    const waiting: Waiting = { loop: [], switch: [], continue: [] };
    const afterBody = this.list(body, [{ from, label: "" }], waiting);
    this.tie(this.list(continuing, afterBody.concat(waiting.continue), waiting), from);
    this.nodes.push("  }");
    return waiting.loop;
  }
}
