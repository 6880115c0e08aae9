/** Prints one function as C-like code. What has no operator is a call by the IR's name for it, or by SPIR-V's. */
import { Func } from "../../ir/func.js";
import type { Inst } from "../../ir/inst.js";
import { Global, type Operand } from "../../ir/module.js";
import type { Literals, Op } from "../../ir/op.js";
import { isOpaque, type OpaqueInstruction } from "../../ir/ops/core.js";
import { op } from "../../ir/ops/index.js";
import { type StructType, scalarOf, type Type } from "../../ir/types.js";
import { GroupOperation, ImageOperands, SpvOp } from "../../spirv-binary/enums.js";
import { classOf, nameOf, opcodeName } from "../../spirv-binary/grammar.js";
import { decodeString } from "../../spirv-binary/words.js";
import { integersLike } from "../legalize/values.js";
import { isCount, SIGNED_OPERATIONS, UNORDERED_COMPARISONS, UNSIGNED_OPERATIONS } from "../operands.js";
import {
  atom,
  call,
  type Expression,
  INFIX_OPERATORS,
  infix,
  not,
  postfix,
  prefix,
  swizzled,
} from "../text/expression.js";
import { BodyPrinter, type Line } from "../text/printer.js";
import type { LoopStatement, Statement, SwitchStatement } from "../text/statements.js";
import type { Spelling } from "./spelling.js";

/** Operations that are spelt as their result's type. */
const CONSTRUCTORS: ReadonlySet<Op> = new Set<Op>([
  ...[op.construct, op.uconvert, op.sconvert, op.fconvert, op.ftou, op.utof, op.stof, op.low32, op.fromPointer],
]);

/** Operations whose first letter only tells the type of their operands. */
const OVERLOADED = /^[usfni](min|max|clamp|abs|sign)$/;

export function signatureOf(fn: Func, spelling: Spelling): string {
  const { names } = spelling;
  const parameters = fn.parameters.map((parameter) => {
    const type = spelling.type(parameter.type).replace(/\*$/, "&");
    return `${type} ${names.of(parameter, parameter.decorated?.name, "parameter")}`;
  });
  return `${spelling.type(fn.returnType)} ${names.of(fn, fn.name, "function")}(${parameters.join(", ")})`;
}

export class FunctionPrinter extends BodyPrinter {
  /** The label that `continue` goes to in the innermost loop, where the loop needs one. */
  private continueLabel: string | undefined;

  constructor(
    fn: Func,
    private readonly spelling: Spelling,
  ) {
    super(fn, spelling.names);
  }

  print(): Line[] {
    this.line(`${signatureOf(this.fn, this.spelling)} {`);
    this.block(this.shownBody);
    this.line("}");
    return this.lines;
  }

  protected member(type: StructType, index: number): string {
    return this.spelling.member(type, index);
  }

  protected leaf(value: Inst): Expression {
    const { spelling } = this;
    if (value.op === op.constant) return spelling.constant(value.type, op.constant.of(value));
    if (value.op === op.parameter) return atom(this.nameOf(value));
    if (value.op !== op.global) return value.op === op.undef ? atom("undefined") : call(spelling.type(value.type), []);
    const global = op.global.of(value);
    return global.kind === "constant" ? spelling.constant(global.type, global.value!) : atom(spelling.global(global));
  }

  protected operation(inst: Inst, operands: Expression[]): Expression {
    const { op: row, type } = inst;
    const args = operands.map((operand, index) => this.withSignedness(inst, index, operand));
    const [x, y, z] = args as [Expression, Expression, Expression];
    if (row === op.iadd && y.text.startsWith("-") && inst.args[1]!.op === op.constant)
      return infix(x, "-", atom(y.text.slice(1)));
    const common = this.commonOperation(inst, args);
    if (common !== undefined) return common;
    const ordered = INFIX_OPERATORS.get(UNORDERED_COMPARISONS.get(row)!);
    if (ordered !== undefined) return row === op.fune ? infix(x, "!=", y) : not(infix(x, ordered, y));
    if (CONSTRUCTORS.has(row)) return call(this.spelling.type(type), args);
    if (isOpaque(inst)) return this.opaque(inst.data as OpaqueInstruction, args);
    switch (row) {
      case op.select:
        return {
          text: `${postfix(x, "").text} ? ${y.operator === "?" ? `(${y.text})` : y.text} : ${z.text}`,
          operator: "?",
        };
      case op.ftos:
        return call(this.spelling.type(integersLike(type, true)), args);
      case op.bitcast:
        return call(`as_${this.spelling.type(type)}`, args);
      case op.toPointer:
        return prefix(`*(${this.spelling.type(type)})`, x);
      case op.call:
        return call(this.names.of(op.call.of(inst), op.call.of(inst).name, "function"), args);
      default:
        return this.swizzle(inst, x) ?? call(row.name.replace(OVERLOADED, "$1"), withLiterals(inst, args));
    }
  }

  /** Casts an integer that the operation reads with another signedness than its type has. */
  private withSignedness(inst: Inst, index: number, operand: Expression): Expression {
    const { op: row, args } = inst;
    const { type, op: source } = args[index]!;
    const signed = SIGNED_OPERATIONS.has(row) && row !== op.ineg;
    const matters = (signed || UNSIGNED_OPERATIONS.has(row)) && !isCount(inst, index);
    if (!matters || scalarOf(type).signed === signed) return operand;
    if (source === op.constant) return this.spelling.constant(integersLike(type, signed), op.constant.of(args[index]!));
    return call(this.spelling.type(integersLike(type, signed)), [operand]);
  }

  private swizzle(inst: Inst, first: Expression): Expression | undefined {
    const [a, b] = inst.args;
    if (inst.op !== op.swizzle || a !== b || a!.type.kind !== "vector" || a!.type.count > 4) return undefined;
    const { count } = a!.type;
    const components = op.swizzle.of(inst).map((index) => index % count);
    return swizzled(first, components);
  }

  private opaque({ opcode, operands }: OpaqueInstruction, args: Expression[]): Expression {
    let next = 0;
    return call(
      opcodeName(opcode),
      operands.map((operand) => (operand === null ? args[next++]! : atom(this.mention(operand)))),
    );
  }

  private mention(operand: Operand): string {
    if (typeof operand === "number") return String(operand);
    if (operand instanceof Func) return this.names.of(operand, operand.name, "function");
    if (!(operand instanceof Global)) return this.spelling.type(operand);
    const isText = operand.opcode === SpvOp.ExtInstImport || operand.opcode === SpvOp.String;
    return isText ? quoted(decodeString(operand.operands as number[], 0)) : this.spelling.global(operand);
  }

  protected declaration(name: string, type: Type, value: Expression | undefined): string {
    const declared = `${this.spelling.type(type).replace(/\*$/, "&")} ${name}`;
    return value === undefined || value.text === "undefined" ? declared : `${declared} = ${value.text}`;
  }

  protected override move(phi: Inst, value: Expression, declares: boolean): void {
    if (declares || value.text !== "undefined") super.move(phi, value, declares);
  }

  protected discarded(value: Expression): string {
    return `${value.text};`;
  }

  protected exit(terminator: Inst): void {
    const args = terminator.args.map((arg) => this.operand(arg));
    this.note(terminator);
    if (terminator.op === op.return) this.line("return;");
    else if (terminator.op === op.returnValue) this.line(`return ${args[0]!.text};`);
    else if (terminator.op === op.kill || terminator.op === op.terminateInvocation) this.line("discard;");
    else this.line(`${this.operation(terminator, args).text};`);
  }

  protected override continue(): void {
    this.line(this.continueLabel === undefined ? "continue;" : `goto ${this.continueLabel};`);
  }

  protected loop({ body, continuing, leaveIf }: LoopStatement): void {
    const outerLabel = this.continueLabel;
    const label = continuing.length > 0 || leaveIf ? this.names.fresh("next_turn") : undefined;
    this.continueLabel = label;
    const testAt = body.findIndex((statement) => !this.printsNothing(statement));
    const first = body[testAt];
    if (first?.kind === "if" && first.whenFalse.length === 0 && first.whenTrue[0]?.kind === "break") {
      this.line(`while (${not(this.condition(first.test)).text}) {`);
      this.block(body.slice(testAt + 1));
    } else {
      this.line("while (true) {");
      this.block(body);
    }
    if (label !== undefined) {
      this.line(`${label}:`);
      this.indented(() => {
        const test = this.continuing(continuing, leaveIf);
        if (test !== undefined) this.line(`if (${test.text}) { break; }`);
      });
    }
    this.line("}");
    this.continueLabel = outerLabel;
  }

  private printsNothing(statement: Statement): boolean {
    return statement.kind === "code" && statement.block.insts.every((inst) => this.folding.isFolded(inst));
  }

  protected switch({ terminator, cases }: SwitchStatement): void {
    const selector = terminator.args[0]!;
    this.note(terminator);
    this.line(`switch (${this.operand(selector).text}) {`);
    for (const { values, isDefault, body, end } of cases) {
      const labels = values.map((value) => `case ${this.spelling.constant(selector.type, value).text}:`);
      this.line(isDefault ? "default:" : labels.join(" "));
      this.block(body);
      if (end !== "nowhere") this.line(end === "merge" ? "  break;" : "  // Falls through.");
    }
    this.line("}");
  }
}

/** A string in which nothing can end the line or drive a terminal. */
export function quoted(text: string): string {
  return JSON.stringify(text).replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** An operation's operands with its literal words, and without the scopes and semantics that only clutter. */
function withLiterals({ op: row, data }: Inst, args: Expression[]): Expression[] {
  const literals: Literals = Array.isArray(data) ? data : [];
  switch (classOf(row.spirv)) {
    case "Atomic":
      return args.toSpliced(1, row === op.atomicCompareExchange ? 3 : 2);
    case "Barrier":
      return [];
    case "Non-Uniform":
      return [...literals.map((operation) => atom(nameOf(GroupOperation, operation))), ...args.slice(1)];
    case "Image": {
      const names = Object.entries(ImageOperands).filter(([, bit]) => ((literals[0] ?? 0) & bit) !== 0);
      return names.length === 0
        ? args
        : args.toSpliced(row.literalsAfter, 0, atom(names.map(([name]) => name).join("|")));
    }
    default:
      return args.concat(literals.map((literal) => atom(String(literal))));
  }
}
