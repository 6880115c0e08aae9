/** Writes the placed nodes as statements. Each edge becomes a jump, which `guards.ts` sees to its target. */
import type { Dialect } from "../graph.js";
import {
  breakCondition,
  checkNesting,
  type IfStatement,
  ifThen,
  type LoopStatement,
  not,
  type Statement,
  type SwitchCase,
} from "../tree.js";
import { GuardTally, Sequence } from "./guards.js";
import { Jump, type Jumps, land, merged, NEXT } from "./jumps.js";
import { type Edge, type Loop, NO_LABEL, Node } from "./nodes.js";
import { armOf } from "./place.js";
import { OpenLoop, OpenSwitch, Scope } from "./scope.js";

/** The variable that says which entry of a cycle with several is meant. */
const ENTRY = "entry";

export function writeStatements(root: Node, dialect: Dialect): { body: Statement[]; tally: GuardTally } {
  const writer = new Writer(dialect);
  return { body: writer.writeFunction(root), tally: writer.tally };
}

class Writer {
  readonly tally = new GuardTally();
  private readonly branches: IfStatement[] = [];
  private readonly loopsWithoutContinue: LoopStatement[] = [];

  constructor(private readonly dialect: Dialect) {}

  writeFunction(root: Node): Statement[] {
    const body: Statement[] = [];
    const end = new Node("repeat", NO_LABEL);
    end.position = Number.MAX_SAFE_INTEGER;
    const sequence = this.open(body, new Scope(undefined, undefined), 0);
    this.writeNodes(root, sequence, end);
    sequence.finish(end);
    // Only now is it known which arms set `next`, and so which are empty.
    this.branches.forEach(preferTrueArm);
    this.loopsWithoutContinue.forEach(testAtTheEnd);
    return body;
  }

  private open(body: Statement[], scope: Scope, depth: number): Sequence {
    checkNesting(depth);
    return new Sequence(body, scope, depth, this.tally);
  }

  /** Writes the sequence that `first` starts. `follow` is the node that running out of its end leads to. */
  private writeNodes(first: Node, sequence: Sequence, follow: Node): void {
    const nodes = first.sequence!;
    for (let index = 0; index < nodes.length; index++) {
      const node = nodes[index]!;
      if (index > 0) sequence.admit(node);
      if (node.kind === "loop") sequence.jumps = this.writeLoop(node.heads!, sequence);
      else if (node.kind === "entry") sequence.jumps = writeEntryHeader(node, sequence.body);
      else sequence.jumps = this.writeBlock(node, sequence, nodes[index + 1] ?? follow);
    }
  }

  private writeBlock(node: Node, sequence: Sequence, follow: Node): Jumps {
    const { body } = sequence;
    body.push({ kind: "block", block: node.label });
    if (node.exits.length === 0) {
      body.push({ kind: "return", block: node.label });
      return undefined;
    }
    if (node.exits.length === 1 && !armOf(node.exits[0]!)) return jumpAlong(node.exits[0]!, body);
    return node.multiway ? this.writeSwitch(node, sequence, follow) : this.writeIf(node, sequence, follow);
  }

  private writeIf(node: Node, outer: Sequence, follow: Node): Jumps {
    const statement = ifThen(node.condition!, []);
    // The test that ends a loop's `continuing` may do nothing but break, so `next` is set ahead of it.
    const endsContinuing = follow.kind === "repeat" && follow.loop!.continueTarget !== follow;
    let jumps: Jumps;
    node.exits.forEach((edge, index) => {
      const arm = this.open(index === 0 ? statement.whenTrue : statement.whenFalse, outer.scope, outer.depth + 1);
      if (endsContinuing) arm.jumps = jumpAlong(edge, outer.body);
      else this.writeArm(edge, arm, follow);
      jumps = merged(jumps, arm.finish(follow));
    });
    outer.body.push(statement);
    this.branches.push(statement);
    return jumps;
  }

  private writeSwitch(node: Node, outer: Sequence, follow: Node): Jumps {
    const openSwitch = new OpenSwitch(follow, this.dialect.breakThroughSwitch);
    const scope = new Scope(outer.scope.openLoop, openSwitch);
    const cases = node.exits.map((edge): SwitchCase => {
      const body: Statement[] = [];
      const arm = this.open(body, scope, outer.depth + 1);
      const nextCase = armOf(edge)?.fallsInto;
      this.writeArm(edge, arm, nextCase ?? follow);
      const jumps = arm.finish(nextCase ?? follow);
      if (nextCase) arm.admit(nextCase);
      else openSwitch.breaks = merged(openSwitch.breaks, jumps);
      const last = body.at(-1);
      if (last?.kind === "break" && last.from === "switch") body.pop();
      return { values: edge.slots, body, fallsThrough: nextCase !== undefined };
    });
    outer.body.push({ kind: "switch", selector: { kind: "branch", block: node.label }, cases });
    return openSwitch.breaks;
  }

  private writeArm(edge: Edge, sequence: Sequence, follow: Node): void {
    const arm = armOf(edge);
    if (arm) this.writeNodes(arm, sequence, follow);
    else sequence.jumps = jumpAlong(edge, sequence.body);
  }

  private writeLoop(loop: Loop, outer: Sequence): Jumps {
    const { header, continueTarget, repeat } = loop;
    const statement: LoopStatement = { kind: "loop", body: [], continuing: [] };
    if (header.kind === "block") statement.header = header.label;
    outer.body.push(statement);
    const openLoop = new OpenLoop(loop);
    const scope = new Scope(openLoop, undefined);

    const body = this.open(statement.body, scope, outer.depth + 1);
    this.writeNodes(header, body, continueTarget);
    if (body.finish(continueTarget)) body.admit(continueTarget);

    if (continueTarget !== repeat) {
      const standsApart = openLoop.hasContinue || header.continueHint?.target === continueTarget;
      const continuing = this.open(standsApart ? statement.continuing : statement.body, scope, outer.depth + 1);
      this.writeNodes(continueTarget, continuing, repeat);
      land(continuing.finish(repeat), repeat);
    }
    if (!openLoop.hasContinue) this.loopsWithoutContinue.push(statement);
    return openLoop.breaks;
  }
}

function jumpAlong(edge: Edge, body: Statement[]): Jump {
  if (edge.entryLabel !== NO_LABEL) body.push({ kind: "set", variable: ENTRY, value: edge.entryLabel });
  return new Jump(edge.target, body, body.length);
}

/** The header of a cycle with several entries starts a jump to each of them at once. */
function writeEntryHeader(node: Node, body: Statement[]): Jumps {
  body.push({ kind: "copy", variable: NEXT, from: ENTRY });
  return node.exits.reduce<Jumps>((jumps, { target }) => merged(jumps, new Jump(target, undefined, 0)), undefined);
}

function preferTrueArm(statement: IfStatement): void {
  if (statement.whenTrue.length > 0) return;
  statement.condition = not(statement.condition);
  [statement.whenTrue, statement.whenFalse] = [statement.whenFalse, statement.whenTrue];
}

/** A last `if (c) break` makes the loop a do-while. */
function testAtTheEnd(loop: LoopStatement): void {
  if (loop.continuing.length === 0 && breakCondition(loop.body.at(-1))) loop.continuing.push(loop.body.pop()!);
}
