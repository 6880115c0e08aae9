/** Turns the program that goto elimination leaves into a statement tree. */
import { type FlowGraph, isMultiway, slotsByTarget } from "../graph.js";
import { type Condition, checkNesting, ifThen, not, type Statement, type Structured } from "../tree.js";
import type { Conditional, Item, When } from "./program.js";

/** Deeper than this, conditionals become flags that guard their statements one after the other. */
const MAX_DEPTH = 200;

const BREAK: Statement = { kind: "break", from: "loop" };

/** True from when a goto to the block is taken until the block is reached. */
export function flagOf(block: number): Condition & { kind: "flag" } {
  return { kind: "flag", flag: `goto${block}` };
}

/** `blocks` gives the block at each label, and `flagged` the labels that have a flag. */
export function toStatements(root: Item, graph: FlowGraph, blocks: number[], flagged: Set<number>): Structured {
  const writer = new Writer(graph, blocks, flagged);
  const body = [...flagged].map((label) => writer.setFlag(label, false));
  writer.list(root, body, 0);
  const twoWay = blocks.filter((block) => !isMultiway(graph[block]!) && new Set(graph[block]!.successors).size === 2);
  return { body, guards: Math.max(writer.branches - twoWay.length, 0) };
}

class Writer {
  branches = 0;
  private flattened = 0;
  /** For the loop being written: the labels that its breaks are on the way to, and the loop that each was made for. */
  private breaks = new Map<number, Item>();

  constructor(
    private readonly graph: FlowGraph,
    private readonly blocks: readonly number[],
    private readonly flagged: ReadonlySet<number>,
  ) {}

  setFlag(label: number, value: When): Statement {
    return { kind: "setFlag", flag: flagOf(this.blocks[label]!).flag, value };
  }

  list(holder: Item, out: Statement[], depth: number): void {
    checkNesting(depth);
    for (let item = holder.firstChild; item; item = item.next) this.item(item, out, depth);
  }

  private item(item: Item, out: Statement[], depth: number): void {
    const { content } = item;
    if (content.kind === "block") this.block(content.label, out);
    else if (content.kind === "setFlag") out.push(this.setFlag(content.label, content.when));
    else if (content.kind === "break") this.breakOut(content.label, content.loop, out);
    else if (content.kind === "loop") this.loop(item, content.when, out, depth);
    else if (content.kind === "if" && isEntered(content)) this.conditional(item, content, out, depth);
  }

  private conditional(item: Item, content: Conditional, out: Statement[], depth: number): void {
    if (depth >= MAX_DEPTH) this.flatten(item, out, depth);
    else this.list(item, this.openIf(this.entryTest(content), out), depth + 1);
  }

  private openIf(condition: Condition, out: Statement[]): Statement[] {
    const statement = ifThen(condition, []);
    this.branches++;
    out.push(statement);
    return statement.whenTrue;
  }

  private entryTest(content: Conditional): Condition {
    const reasons: Condition[] = [...content.passing].map((label) => flagOf(this.blocks[label]!));
    if (typeof content.when !== "boolean") reasons.push(content.when);
    return anyOf(reasons);
  }

  private block(label: number, out: Statement[]): void {
    const block = this.blocks[label]!;
    if (this.flagged.has(label)) out.push(this.setFlag(label, false));
    out.push({ kind: "block", block });
    const targets = [...slotsByTarget(this.graph[block]!)];
    if (targets.length === 0) out.push({ kind: "return", block });
    if (targets.length < 2 || !isMultiway(this.graph[block]!)) return;
    const cases = targets.map(([target, values]) => {
      const raise: Statement = { kind: "setFlag", flag: flagOf(target).flag, value: true };
      return { values, body: [raise], fallsThrough: false };
    });
    out.push({ kind: "switch", selector: { kind: "branch", block }, cases });
  }

  private breakOut(label: number, loop: Item, out: Statement[]): void {
    this.openIf(flagOf(this.blocks[label]!), out).push(BREAK);
    this.breaks.set(label, loop);
  }

  /** A loop made after a break may have come between it and its own loop. The break is then repeated after it. */
  private loop(item: Item, repeats: When, out: Statement[], depth: number): void {
    const outerBreaks = this.breaks;
    const breaks = new Map<number, Item>();
    const body: Statement[] = [];
    const continuing: Statement[] = [];
    this.breaks = breaks;
    this.list(item, body, depth + 1);
    this.breaks = outerBreaks;
    if (typeof repeats !== "boolean") this.openIf(not(repeats), continuing).push(BREAK);
    out.push({ kind: "loop", body, continuing });
    for (const [label, loop] of breaks) {
      if (loop !== item) this.breakOut(label, loop, out);
    }
  }

  /**
   * Writes a conditional and all those inside it at one depth:
   *
   *   if (a) { A; if (b) { B } C }   →   p = a; if (p) { A }  q = p && b; if (q) { B }  if (p) { C }
   */
  private flatten(conditional: Item, out: Statement[], depth: number): void {
    const open: { next: Item | undefined; runs: Condition }[] = [];
    const enter = (item: Item, outer: Condition | undefined): void => {
      if (item.content.kind !== "if" || !isEntered(item.content)) return;
      const flag = `inside${this.flattened++}`;
      const test = this.entryTest(item.content);
      out.push({ kind: "setFlag", flag, value: outer ? { kind: "and", left: outer, right: test } : test });
      open.push({ next: item.firstChild, runs: { kind: "flag", flag } });
    };
    enter(conditional, undefined);
    for (let top = open.at(-1); top; top = open.at(-1)) {
      let guarded: Statement[] | undefined;
      for (; top.next && top.next.content.kind !== "if"; top.next = top.next.next) {
        guarded ??= this.openIf(top.runs, out);
        this.item(top.next, guarded, depth + 1);
      }
      const inner = top.next;
      top.next = inner?.next;
      if (inner) enter(inner, top.runs);
      else open.pop();
    }
  }
}

/** What an unconditional goto skips is dead, unless another goto leads into it. */
function isEntered({ when, passing }: Conditional): boolean {
  return when !== false || passing.size > 0;
}

/** A balanced tree, since conditions are walked by recursion. */
function anyOf(conditions: readonly Condition[]): Condition {
  if (conditions.length === 1) return conditions[0]!;
  const half = conditions.length >> 1;
  return { kind: "or", left: anyOf(conditions.slice(0, half)), right: anyOf(conditions.slice(half)) };
}
