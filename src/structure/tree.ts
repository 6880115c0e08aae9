import { pastLimit } from "../support/errors.js";
import { LIMITS } from "../support/limits.js";

/** A test. `and` and `or` evaluate their right side only where the left does not decide. */
export type Condition =
  /** The last run of this two-way block chose its first successor. */
  | { kind: "branch"; block: number }
  | { kind: "equals"; variable: string; value: number }
  | { kind: "flag"; flag: string }
  | { kind: "not"; operand: Condition }
  | { kind: "and" | "or"; left: Condition; right: Condition }
  /** Runs the block's code, then evaluates the condition. */
  | { kind: "after"; block: number; condition: Condition };

export interface IfStatement {
  kind: "if";
  condition: Condition;
  whenTrue: Statement[];
  whenFalse: Statement[];
}

export interface SwitchCase {
  /** Indexes into the block's successors, or values of the variable. */
  values: number[];
  body: Statement[];
  /** The end of the body runs on into the next case. Otherwise it leaves the switch. */
  fallsThrough: boolean;
}

/** Exactly one case matches. */
export interface SwitchStatement {
  kind: "switch";
  /** The successor that a block's last run chose, or a variable. */
  selector: { kind: "branch"; block: number } | { kind: "variable"; variable: string };
  cases: SwitchCase[];
}

/** Runs `body` then `continuing` until a `break`. */
export interface LoopStatement {
  kind: "loop";
  /** The block that heads the loop in the graph, unless the structurizer made the loop up. */
  header?: number;
  body: Statement[];
  /** Where `continue` goes. Its only way out of the loop is a last statement `if (...) break`. */
  continuing: Statement[];
}

/** A structured program over a graph's blocks. Variables hold integers, flags hold truth values, and both are set before they are read. */
export type Statement =
  /** Runs the block's code, up to its branch. */
  | { kind: "block"; block: number }
  /** Ends the function the way this block, which has just run and has no successor, does. */
  | { kind: "return"; block: number }
  | { kind: "set"; variable: string; value: number }
  | { kind: "copy"; variable: string; from: string }
  | { kind: "setFlag"; flag: string; value: Condition | boolean }
  | IfStatement
  | SwitchStatement
  | LoopStatement
  /** Leaves the innermost loop or switch. */
  | { kind: "break"; from: "loop" | "switch" }
  | { kind: "continue" };

export interface Structured {
  body: Statement[];
  /** Conditional branches that the graph did not have. */
  guards: number;
}

export function not(condition: Condition): Condition {
  return condition.kind === "not" ? condition.operand : { kind: "not", operand: condition };
}

export function equals(variable: string, value: number): Condition {
  return { kind: "equals", variable, value };
}

export function ifThen(condition: Condition, whenTrue: Statement[], whenFalse: Statement[] = []): IfStatement {
  return { kind: "if", condition, whenTrue, whenFalse };
}

/** The condition of a statement `if (condition) break`, where the break leaves a loop. */
export function breakCondition(statement: Statement | undefined): Condition | undefined {
  if (statement?.kind !== "if" || statement.whenTrue.length !== 1 || statement.whenFalse.length > 0) return undefined;
  const only = statement.whenTrue[0]!;
  return only.kind === "break" && only.from === "loop" ? statement.condition : undefined;
}

/** The blocks whose code a condition may run, in order. */
export function blocksIn(condition: Condition): number[] {
  if (condition.kind === "not") return blocksIn(condition.operand);
  if (condition.kind === "after") return [condition.block, ...blocksIn(condition.condition)];
  return "left" in condition ? [...blocksIn(condition.left), ...blocksIn(condition.right)] : [];
}

/** The lists of statements directly inside a statement. */
export function listsIn(statement: Statement): Statement[][] {
  if (statement.kind === "if") return [statement.whenTrue, statement.whenFalse];
  if (statement.kind === "loop") return [statement.body, statement.continuing];
  return statement.kind === "switch" ? statement.cases.map(({ body }) => body) : [];
}

/** Every walk over a tree recurses, so no tree may be deeper than SPIR-V allows. */
export function checkNesting(depth: number): void {
  if (depth <= LIMITS.nesting) return;
  throw pastLimit(`control flow is nested more than ${LIMITS.nesting} deep, which is SPIR-V's limit`, {
    advice: "Nest fewer loops. The auto structurizer nests no others, and the dispatch structurizer none at all.",
  });
}
