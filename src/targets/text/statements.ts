/** Reads the statement tree back from a structured function. A phi becomes a variable that each edge assigns. */
import type { Scalar } from "../../ir/bits.js";
import type { Func } from "../../ir/func.js";
import type { Block, Inst } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";

export interface Move {
  phi: Inst;
  value: Inst;
}

/** The condition of a two-way branch, or its opposite. */
export interface Test {
  branch: Inst;
  negated: boolean;
}

export interface IfStatement {
  kind: "if";
  test: Test;
  whenTrue: Statement[];
  whenFalse: Statement[];
}

export interface Case {
  values: Scalar[];
  isDefault: boolean;
  body: Statement[];
  /** Where the end of the body leads. */
  end: "merge" | "next case" | "nowhere";
}

export interface SwitchStatement {
  kind: "switch";
  terminator: Inst;
  cases: Case[];
}

export interface LoopStatement {
  kind: "loop";
  body: Statement[];
  /** Empty unless the body has a `continue`. It holds no jump. */
  continuing: Statement[];
  /** Tested at the end of `continuing`. */
  leaveIf?: Test;
}

export type Statement =
  | { kind: "code"; block: Block }
  /** Assignments that all happen at once, on an edge from this block. */
  | { kind: "moves"; from: Block; moves: Move[] }
  | IfStatement
  | SwitchStatement
  | LoopStatement
  /** Leaves the innermost loop or switch. */
  | { kind: "break" }
  | { kind: "continue" }
  | { kind: "exit"; terminator: Inst };

/** The function must have been structured in a dialect without `breakThroughSwitch`. */
export function statementsOf(fn: Func): Statement[] {
  const body: Statement[] = [];
  const outside = { ends: [], breakTarget: null, loop: null };
  sequence(fn.blocks[0]!, outside, body);
  return body;
}

/** The lists of statements directly inside a statement. */
export function childrenOf(statement: Statement): Statement[][] {
  if (statement.kind === "if") return [statement.whenTrue, statement.whenFalse];
  if (statement.kind === "switch") return statement.cases.map(({ body }) => body);
  return statement.kind === "loop" ? [statement.body, statement.continuing] : [];
}

interface Context {
  /** The blocks that the sequence reaches by running off its end. */
  ends: readonly Block[];
  breakTarget: Block | null;
  loop: { header: Block; hasContinue: boolean } | null;
}

/** Appends the statements from `start` on. Returns the end that they run into, or null where they all jump or exit. */
function sequence(start: Block | null, context: Context, out: Statement[], inHeader = false): Block | null {
  let block = start;
  for (let first = true; block !== null; first = false) {
    const isEntered = first && inHeader;
    if (!isEntered && context.ends.includes(block)) return block;
    if (block.continueTarget !== null && !isEntered) {
      out.push(loop(block));
      block = reachedMerge(block);
    } else {
      if (block.insts.length > 0) out.push({ kind: "code", block });
      block = terminator(block, context, out);
    }
  }
  return null;
}

function reachedMerge({ merge }: Block): Block | null {
  return merge!.predecessors.length > 0 ? merge : null;
}

/** Appends what ends a block, and returns the block that follows in the same sequence. */
function terminator(block: Block, context: Context, out: Statement[]): Block | null {
  const inst = block.terminator!;
  const [first, second] = block.successors;
  if (first === undefined) {
    out.push({ kind: "exit", terminator: inst });
    return null;
  }
  if (inst.op === op.jump) return follow(block, first, context, out);
  if (inst.op === op.switch) {
    switchStatement(block, context, out);
    return reachedMerge(block);
  }
  if (block.merge !== null && block.continueTarget === null) {
    const inside = { ...context, ends: [block.merge] };
    out.push(ifStatement(inst, arm(block, first, inside), arm(block, second!, inside)));
    return reachedMerge(block);
  }
  // A branch without a merge is a loop's test.
  const negated = first !== context.breakTarget;
  const whenTrue = arm(block, negated ? second! : first, { ...context, ends: [] });
  out.push({ kind: "if", test: { branch: inst, negated }, whenTrue, whenFalse: [] });
  return follow(block, negated ? first : second!, context, out);
}

function ifStatement(branch: Inst, whenTrue: Statement[], whenFalse: Statement[]): IfStatement {
  if (whenTrue.length > 0) return { kind: "if", test: { branch, negated: false }, whenTrue, whenFalse };
  return { kind: "if", test: { branch, negated: true }, whenTrue: whenFalse, whenFalse: [] };
}

function arm(from: Block, to: Block, context: Context): Statement[] {
  const body: Statement[] = [];
  sequence(follow(from, to, context, body), context, body);
  return body;
}

function appendMoves(from: Block, to: Block, out: Statement[]): void {
  if (to.phis.length === 0) return;
  const index = to.predecessors.indexOf(from);
  const moves = to.phis.map((phi) => ({ phi, value: phi.args[index]! })).filter(({ phi, value }) => phi !== value);
  if (moves.length > 0) out.push({ kind: "moves", from, moves });
}

/** Takes an edge. Returns its target, or null where it is a jump. */
function follow(from: Block, to: Block, context: Context, out: Statement[]): Block | null {
  appendMoves(from, to, out);
  if (context.ends.includes(to)) return to;
  if (to === context.breakTarget) {
    out.push({ kind: "break" });
  } else if (to === context.loop?.header.continueTarget) {
    context.loop.hasContinue = true;
    out.push({ kind: "continue" });
  } else {
    return to;
  }
  return null;
}

function switchStatement(header: Block, context: Context, out: Statement[]): void {
  const merge = header.merge!;
  const { values, targets } = op.switch.of(header.terminator!);
  const cases = header.successors.map(
    (_, index): Case => ({ values: [], isDefault: index === 0, body: [], end: "merge" }),
  );
  for (const [index, value] of values.entries()) cases[targets[index]!]!.values.push(value);
  const order = [...cases.keys()].sort((a, b) => header.successors[a]!.id - header.successors[b]!.id);
  for (const [position, index] of order.entries()) {
    const start = header.successors[index]!;
    const next = header.successors[order[position + 1] ?? -1] ?? merge;
    const { body } = cases[index]!;
    // A case that another falls into must not repeat the assignments of the way in from the top.
    appendMoves(header, start, start !== merge && start.predecessors.length > 1 ? out : body);
    const end = sequence(start, { ...context, ends: [merge, next], breakTarget: merge }, body);
    cases[index]!.end = end === null ? "nowhere" : end === merge ? "merge" : "next case";
  }
  out.push({ kind: "switch", terminator: header.terminator!, cases: order.map((index) => cases[index]!) });
}

function loop(header: Block): LoopStatement {
  const continueTarget = header.continueTarget!;
  const state = { header, hasContinue: false };
  const context = { ends: [continueTarget], breakTarget: header.merge, loop: state };
  const body: Statement[] = [];
  const reachesEnd = sequence(header, context, body, true) !== null;
  const continuing: Statement[] = [];
  if (reachesEnd || state.hasContinue) sequence(continueTarget, { ...context, ends: [header] }, continuing);
  if (!state.hasContinue) return { kind: "loop", body: body.concat(continuing), continuing: [] };

  const at = continuing.findIndex((each) => each.kind === "if" && each.whenTrue.at(-1)?.kind === "break");
  if (at < 0) return { kind: "loop", body, continuing };
  const [{ test, whenTrue }, ...staying] = continuing.splice(at) as [IfStatement, ...Statement[]];
  const leaving = whenTrue.slice(0, -1);
  if (leaving.length + staying.length > 0) {
    continuing.push(
      test.negated ? ifStatement(test.branch, staying, leaving) : ifStatement(test.branch, leaving, staying),
    );
  }
  return { kind: "loop", body, continuing, leaveIf: test };
}
