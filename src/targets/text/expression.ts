/** Expressions as text, with the parentheses that both GLSL and WGSL need, and those that a reader does. */
import type { Op } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";

export interface Expression {
  readonly text: string;
  /** Its outermost operator: none for a name or a call, and `prefix` for a unary one. */
  readonly operator?: string;
  /** A plainer way to say the opposite than `!(…)`. */
  readonly opposite?: Expression;
  /** On either side of an infix operator. */
  readonly operands?: readonly [Expression, Expression];
}

/** Turns rows of a spelling and the operations that have it into a table by operation. */
export function byOperation(rows: readonly (readonly [string, ...Op[]])[]): ReadonlyMap<Op, string> {
  return new Map(rows.flatMap(([spelling, ...ops]) => ops.map((each) => [each, spelling] as const)));
}

export const INFIX_OPERATORS = byOperation([
  ["+", op.iadd, op.fadd],
  ["-", op.isub, op.fsub],
  ["*", op.imul, op.fmul, op.vectorTimesScalar, op.matrixTimesScalar],
  ["*", op.vectorTimesMatrix, op.matrixTimesVector, op.matrixTimesMatrix],
  ["/", op.udiv, op.sdiv, op.fdiv],
  ["%", op.umod, op.srem, op.frem],
  ["&", op.bitAnd],
  ["|", op.bitOr],
  ["^", op.bitXor],
  ["<<", op.shl],
  [">>", op.lshr, op.ashr],
  ["&&", op.and],
  ["||", op.or],
  ["==", op.ieq, op.foeq, op.xnor],
  ["!=", op.ine, op.xor],
  ["<", op.ult, op.slt, op.folt],
  ["<=", op.ule, op.sle, op.fole],
  [">", op.ugt, op.sgt, op.fogt],
  [">=", op.uge, op.sge, op.foge],
]);

export const PREFIX_OPERATORS = byOperation([
  ["-", op.ineg, op.fneg],
  ["~", op.bitNot],
]);

const OPPOSITES: Readonly<Record<string, string>> = {
  "==": "!=",
  "!=": "==",
  "<": ">=",
  ">=": "<",
  ">": "<=",
  "<=": ">",
};
const PRODUCTS = new Set(["*", "/", "%"]);
const SUMS = new Set(["+", "-"]);
const CHAINING = new Set(["&", "|", "^", "&&", "||"]);

export function atom(text: string): Expression {
  return text.startsWith("-") ? { text, operator: "prefix" } : { text };
}

function enclosed({ text, operator }: Expression): string {
  return operator === undefined ? text : `(${text})`;
}

export function postfix(base: Expression, suffix: string): Expression {
  return { text: enclosed(base) + suffix };
}

export function swizzled(vector: Expression, components: readonly number[]): Expression {
  return postfix(vector, `.${components.map((index) => "xyzw"[index]).join("")}`);
}

export function prefix(operator: string, operand: Expression): Expression {
  return { text: operator + enclosed(operand), operator: "prefix" };
}

export function not(operand: Expression): Expression {
  return { ...(operand.opposite ?? prefix("!", operand)), opposite: operand };
}

export function call(name: string, args: readonly Expression[]): Expression {
  // WGSL would take `a < b, c > d` for a list of template arguments.
  const texts = args.map((arg, index) => (arg.operator === "<" && index < args.length - 1 ? enclosed(arg) : arg.text));
  return { text: `${name}(${texts.join(", ")})` };
}

export function bindsTighter(inner: string | undefined, outer: string, isLeft: boolean): boolean {
  if (inner === undefined || inner === "prefix") return true;
  if (PRODUCTS.has(outer)) return isLeft && PRODUCTS.has(inner);
  if (SUMS.has(outer)) return PRODUCTS.has(inner) || (isLeft && SUMS.has(inner));
  if (outer in OPPOSITES) return PRODUCTS.has(inner) || SUMS.has(inner);
  if ((outer === "&&" || outer === "||") && inner in OPPOSITES) return true;
  return isLeft && inner === outer && CHAINING.has(outer);
}

/** `isTotal` says that the operands are no floats, so that a comparison has an opposite. */
export function infix(left: Expression, operator: string, right: Expression, isTotal = false): Expression {
  const leftText = bindsTighter(left.operator, operator, true) ? left.text : enclosed(left);
  const rightText = bindsTighter(right.operator, operator, false) ? right.text : enclosed(right);
  const spell = (between: string): Expression => ({
    text: `${leftText} ${between} ${rightText}`,
    operator: between,
    operands: [left, right],
  });
  const opposite = isTotal ? OPPOSITES[operator] : undefined;
  return opposite === undefined ? spell(operator) : { ...spell(operator), opposite: spell(opposite) };
}

/** A whole number in the base that suits it: small ones are counts, and large ones usually masks or addresses. */
export function wholeNumber(value: number | bigint): string {
  return value > 4096 ? `0x${value.toString(16)}` : String(value);
}

/** A finite float, with a point or an exponent. */
export function decimal(value: number, shortest: string): string {
  const text = Object.is(value, -0) ? "-0" : shortest;
  return /[.e]/.test(text) ? text : `${text}.0`;
}
