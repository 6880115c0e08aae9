/** Prints a function's statements as a person writes them: `for`, `else if`, `+=`. */
import type { Func } from "../../ir/func.js";
import { type Inst, InstFlag } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import { intType, type ScalarType, type StructType, scalarOf, type Type } from "../../ir/types.js";
import { call, type Expression, not } from "../text/expression.js";
import { BodyPrinter, type Line } from "../text/printer.js";
import type { IfStatement, LoopStatement, Move, Statement, SwitchStatement, Test } from "../text/statements.js";
import { foldingStyle } from "./folding-style.js";
import { withSignedness } from "./operands.js";
import { notInGlsl } from "./ops.js";
import { shareVariables } from "./share-variables.js";
import type { Spelling, Spelt } from "./spelling.js";

const LINE_WIDTH = 100;
const COMPOUND = new Set(["+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>"]);
/** A line that assigns to a variable which is declared already. */
const ASSIGNMENT = /^\s*(\w+)(?:\+\+|--| [^\w\s]*= [^;]*);$/;

export function assignment(target: string, value: Spelt): string {
  const { operator = "", operands, commutes } = value;
  const at = COMPOUND.has(operator)
    ? operands!.findIndex(({ text }, index) => text === target && (index === 0 || commutes))
    : -1;
  if (at < 0) return `${target} = ${value.text}`;
  const other = operands![1 - at]!.text;
  return /^1u?$/.test(other) && (operator === "+" || operator === "-")
    ? target + operator + operator
    : `${target} ${operator}= ${other}`;
}

const mentions = (text: string, name: string): boolean => text.split(/\W+/).includes(name);

export abstract class StatementPrinter extends BodyPrinter {
  /** How deep each variable is declared. */
  private readonly depths = new Map<string, number>();
  /** The heads of `for` loops that could declare their counters, with their last lines. */
  private readonly counted: { counter: string; head: Line; end: Line }[] = [];

  constructor(
    fn: Func,
    protected readonly spelling: Spelling,
  ) {
    super(fn, spelling.names, foldingStyle(fn), shareVariables);
  }

  protected printBody(): void {
    this.block(this.shownBody);
    this.declareCounters();
  }

  protected member(type: StructType, index: number): string {
    return this.spelling.member(type, index);
  }

  protected declaration(name: string, type: Type, value: Expression | undefined): string {
    this.depths.set(name, this.indentation.length);
    return this.spelling.declaration(type, name) + (value ? ` = ${value.text}` : "");
  }

  protected override assign(inst: Inst, value: Spelt | undefined, declares: boolean): void {
    const variable = this.variableOf(inst);
    const name = this.nameOf(variable);
    const isPrecise = variable.flags & InstFlag.Precise && scalarOf(variable.type).kind === "float";
    if (declares) this.line(`${isPrecise ? "precise " : ""}${this.declaration(name, variable.type, value)};`);
    else if (value!.text !== name) this.line(`${assignment(name, value!)};`);
  }

  protected override movedValue({ phi, value }: Move): Expression {
    return withSignedness(this.spelling, value, this.operand(value), phi.type);
  }

  protected override isIdle(move: Move): boolean {
    return move.value.op === op.undef || super.isIdle(move);
  }

  protected discarded(value: Expression): string {
    return `${value.text};`;
  }

  /** The statements that print anything. */
  private shown(statements: readonly Statement[]): Statement[] {
    return statements.filter((statement) => {
      if (this.scopes.declaredBefore(statement).length > 0) return true;
      if (statement.kind === "code")
        return !statement.block.insts.every((inst) => this.folding.isFolded(inst) || inst.op === op.debug);
      if (statement.kind === "if")
        return this.shown(statement.whenTrue).length + this.shown(statement.whenFalse).length > 0;
      return statement.kind !== "moves" || !statement.moves.every((move) => this.isIdle(move));
    });
  }

  private captured(print: () => void): Line[] {
    const outer = this.lines;
    this.lines = [];
    print();
    const { lines } = this;
    this.lines = outer;
    return lines;
  }

  /** A line that takes in the offsets of others, which it has made unnecessary. */
  private joined(text: string, parts: readonly Line[]): Line {
    const line = { text: this.indentation + text, offsets: [...new Set(parts.flatMap(({ offsets }) => offsets))] };
    this.lines.push(line);
    return line;
  }

  private append(lines: readonly Line[]): void {
    for (const line of lines) this.lines.push(line);
  }

  /** A test as a line of its own, with its offsets. */
  private test(test: Test, isOpposite: boolean): Line {
    const condition = this.condition(test);
    const [line] = this.captured(() => this.line((isOpposite ? not(condition) : condition).text));
    return { ...line!, text: line!.text.trim() };
  }

  protected override selection(first: IfStatement): void {
    let lead = "if";
    for (let statement: IfStatement | undefined = first; statement; lead = "} else if") {
      const arms: Statement[][] = [this.shown(statement.whenTrue), this.shown(statement.whenFalse)];
      if (arms[0]!.length + arms[1]!.length === 0) return;
      const chains = (arm: Statement[]): boolean =>
        arm.length === 1 && arm[0]!.kind === "if" && this.scopes.declaredBefore(arm[0]!).length === 0;
      const plain = this.test(statement.test, false);
      const swaps =
        arms[0]!.length === 0 ||
        (arms[1]!.length > 0 && !chains(arms[1]!) && (chains(arms[0]!) || plain.text.startsWith("!")));
      const [taken, other] = (swaps ? arms.toReversed() : arms) as [Statement[], Statement[]];
      const test = swaps ? this.test(statement.test, true) : plain;
      const body = this.captured(() => this.block(taken));
      const short = `if (${test.text}) ${body[0]?.text.trim()}`;
      const isShort =
        lead === "if" &&
        other.length === 0 &&
        body.length === 1 &&
        short.length + this.indentation.length <= LINE_WIDTH;
      if (isShort) {
        this.joined(short, [test, ...body]);
        return;
      }
      this.joined(`${lead} (${test.text}) {`, [test]);
      this.append(body);
      statement = chains(other) ? (other[0] as IfStatement) : undefined;
      if (statement || other.length === 0) continue;
      this.line("} else {");
      this.block(other);
    }
    this.line("}");
  }

  /** Its test, where a statement only leaves the loop. */
  private exitTest(statement: Statement | undefined): Test | undefined {
    if (statement?.kind !== "if" || this.scopes.declaredBefore(statement).length > 0) return undefined;
    const [taken, other] = [this.shown(statement.whenTrue), this.shown(statement.whenFalse)];
    return taken.length === 1 && taken[0]!.kind === "break" && other.length === 0 ? statement.test : undefined;
  }

  protected loop({ body, continuing, leaveIf }: LoopStatement): void {
    const statements = this.shown(body);
    const rest = this.shown(continuing);
    const hasContinue = continuing.length > 0 || leaveIf !== undefined || continuesIn(body);
    const top = leaveIf ? undefined : this.exitTest(statements[0]);
    const bottom = top || hasContinue ? undefined : this.exitTest(statements.at(-1));
    if (leaveIf && rest.length === 0) this.doWhile(statements, leaveIf);
    else if (bottom) this.doWhile(statements.slice(0, -1), bottom);
    else {
      const test = top && this.test(top, true);
      const lines = this.captured(() => this.block(statements.slice(top ? 1 : 0)));
      const steps = hasContinue ? this.turnEnd(rest, leaveIf) : takeStep(lines, test?.text ?? "", this.indentation);
      if (steps.every(({ text }) => ASSIGNMENT.test(text))) this.forLoop(test, lines, steps);
      else this.loopWithFlag(test, lines, steps);
    }
  }

  private forLoop(test: Line | undefined, lines: readonly Line[], steps: readonly Line[]): void {
    const texts = steps.map(({ text }) => text.trim().slice(0, -1)).join(", ");
    const opening = texts ? `for (; ${test?.text ?? ""}; ${texts}) {` : `while (${test?.text ?? "true"}) {`;
    const head = this.joined(opening, test ? [test, ...steps] : steps);
    this.append(lines);
    const end = this.joined("}", []);
    const counter = steps
      .map(({ text }) => ASSIGNMENT.exec(text)![1]!)
      .find((name) => mentions(test?.text ?? name, name));
    if (counter) this.counted.push({ counter, head, end });
  }

  private turnEnd(statements: readonly Statement[], leaveIf: Test | undefined): Line[] {
    return this.captured(() =>
      this.indented(() => {
        const test = this.continuing(statements, leaveIf);
        if (test) this.line(`if (${test.text}) break;`);
      }),
    );
  }

  /** A `continue` has to run statements that the head of a `for` cannot hold, so they start each later turn. */
  private loopWithFlag(test: Line | undefined, body: readonly Line[], steps: readonly Line[]): void {
    const flag = this.names.fresh("again");
    this.line(`for (bool ${flag} = false; ; ${flag} = true) {`);
    this.line(`  if (${flag}) {`);
    for (const line of steps) line.text = `  ${line.text}`;
    this.append(steps);
    this.line("  }");
    if (test) this.joined(`  if (!(${test.text})) break;`, [test]);
    this.append(body);
    this.line("}");
  }

  private doWhile(statements: readonly Statement[], leaveIf: Test): void {
    const lines = this.captured(() => this.block(statements));
    const stays = this.test(leaveIf, true);
    const isInScope = stays.text.split(/\W+/).every((name) => (this.depths.get(name) ?? 0) <= this.indentation.length);
    this.line(isInScope ? "do {" : "while (true) {");
    this.append(lines);
    if (!isInScope) this.joined(`  if (${this.test(leaveIf, false).text}) break;`, [stays]);
    this.joined(isInScope ? `} while (${stays.text});` : "}", isInScope ? [stays] : []);
  }

  /** Moves a counter's declaration into the head of its loop, where nothing else mentions it. */
  private declareCounters(): void {
    if (this.counted.length === 0) return;
    const { lines } = this;
    const positions = new Map(lines.map((line, index) => [line, index]));
    const mentioned = new Map(this.counted.map(({ counter }) => [counter, [] as number[]]));
    for (const [index, { text }] of lines.entries())
      for (const word of new Set(text.split(/\W+/))) mentioned.get(word)?.push(index);
    const moved = new Set<Line>();
    for (const { counter, head, end } of this.counted) {
      const [first, second] = mentioned.get(counter) as [number, number];
      const at = positions.get(head)!;
      const [, indentation, declaration, value] = /^( *)(\w+ \w+ = (.*));$/.exec(lines[first]!.text) ?? [];
      if (!declaration || second !== at || mentioned.get(counter)!.at(-1)! > positions.get(end)!) continue;
      const between = lines.slice(first + 1, at);
      const isSameValue =
        /^-?[\d.]+u?$/.test(value!) || between.every(({ text }) => /^ *\w+ \w+( = [\w.]+)?;$/.test(text));
      if (!head.text.startsWith(`${indentation}for`) || !isSameValue) continue;
      head.text = head.text.replace("(", () => `(${declaration}`);
      head.offsets = [...new Set([...head.offsets, ...lines[first]!.offsets])];
      moved.add(lines[first]!);
    }
    this.lines = lines.filter((line) => !moved.has(line));
  }

  protected switch({ terminator, cases }: SwitchStatement): void {
    const selector = terminator.args[0]!;
    const { bits, signed } = selector.type as ScalarType;
    if (bits > 32) throw notInGlsl("switch on 64 bits", terminator);
    const type = intType(32, signed && bits === 32);
    const value = withSignedness(this.spelling, selector, this.operand(selector), intType(bits, type.signed));
    this.note(terminator);
    this.line(`switch (${bits === 32 ? value.text : call("uint", [value]).text}) {`);
    for (const [index, { values, isDefault, body, end }] of cases.entries()) {
      const lines = this.captured(() => this.block(body));
      const isLast = index === cases.length - 1;
      if (
        isDefault &&
        end === "merge" &&
        lines.length === 0 &&
        cases.length > 1 &&
        cases[index - 1]?.end !== "next case"
      )
        continue;
      const labels = isDefault
        ? "default:"
        : values.map((each) => `case ${this.spelling.constant(type, each).text}:`).join(" ");
      this.line(labels);
      this.append(lines);
      if (end === "merge" || (lines.length === 0 && (isLast || end === "nowhere"))) this.line("  break;");
      else if (end === "next case") this.line("  // Falls through.");
    }
    this.line("}");
  }
}

function continuesIn(statements: readonly Statement[]): boolean {
  return statements.some((statement) => {
    if (statement.kind === "if") return continuesIn(statement.whenTrue) || continuesIn(statement.whenFalse);
    return statement.kind === "switch"
      ? statement.cases.some(({ body }) => continuesIn(body))
      : statement.kind === "continue";
  });
}

/** Takes the line that steps a variable of the test out of the end of a loop's body. */
function takeStep(lines: Line[], test: string, indentation: string): Line[] {
  for (let index = lines.length - 1; index >= 0 && ASSIGNMENT.test(lines[index]!.text); index--) {
    const { text } = lines[index]!;
    const [, counter] = new RegExp(`^${indentation}  (\\w+)(?:\\+\\+|--| [^\\w\\s]+= -?[\\d.]+u?);$`).exec(text) ?? [];
    const isFree =
      counter && mentions(test, counter) && !lines.slice(index + 1).some((later) => mentions(later.text, counter));
    if (isFree) return lines.splice(index, 1);
  }
  return [];
}
