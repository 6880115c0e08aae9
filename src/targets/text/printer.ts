/** Prints a function's body in a language with braces. A subclass spells the operations, loops and switches. */
import type { Func } from "../../ir/func.js";
import { type Inst, NO_OFFSET } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import { BOOL, memberType, pointeeOf, type StructType, scalarOf, type Type, VOID } from "../../ir/types.js";
import {
  atom,
  type Expression,
  INFIX_OPERATORS,
  infix,
  not,
  PREFIX_OPERATORS,
  postfix,
  prefix,
  swizzled,
} from "./expression.js";
import { Folding, type FoldingStyle, PLAIN_FOLDING } from "./folding.js";
import type { Identifiers } from "./names.js";
import { Scopes } from "./scopes.js";
import {
  type IfStatement,
  type LoopStatement,
  type Move,
  type Statement,
  type SwitchStatement,
  statementsOf,
  type Test,
} from "./statements.js";

export interface Line {
  text: string;
  /** The offsets in the input of the instructions that it shows. */
  offsets: number[];
}

export function plainLines(texts: readonly string[]): Line[] {
  return texts.map((text) => ({ text, offsets: [] }));
}

export abstract class BodyPrinter {
  protected lines: Line[] = [];
  protected readonly body: readonly Statement[];
  protected readonly folding: Folding;
  protected readonly scopes: Scopes;
  /** The phi whose variable holds a value, or else the value itself. */
  protected readonly variableOf: (value: Inst) => Inst;
  protected indentation = "";
  private offsets: number[] = [];

  constructor(
    protected readonly fn: Func,
    protected readonly names: Identifiers,
    style: FoldingStyle = PLAIN_FOLDING,
    shareVariables: (fn: Func, folding: Folding) => ReadonlyMap<Inst, Inst> = () => new Map(),
  ) {
    this.body = statementsOf(fn);
    this.folding = new Folding(fn, this.body, style);
    const shared = shareVariables(fn, this.folding);
    this.variableOf = (value) => shared.get(value) ?? value;
    this.scopes = new Scopes(fn, this.body, this.folding, this.variableOf);
  }

  protected abstract leaf(value: Inst): Expression;
  /** For a pointer, the expression of what it points at. */
  protected abstract operation(inst: Inst, args: Expression[]): Expression;
  protected abstract member(type: StructType, index: number): string;
  /** A declaration without its semicolon. One with no value is of a variable. */
  protected abstract declaration(name: string, type: Type, value: Expression | undefined, isVariable: boolean): string;
  /** A statement that evaluates an expression and drops its value. */
  protected abstract discarded(value: Expression): string;
  protected abstract exit(terminator: Inst): void;
  protected abstract loop(statement: LoopStatement): void;
  protected abstract switch(statement: SwitchStatement): void;

  protected continue(): void {
    this.line("continue;");
  }

  /** The operations that languages with braces spell alike. */
  protected commonOperation(inst: Inst, args: Expression[]): Expression | undefined {
    const [x, y] = args as [Expression, Expression];
    const [first, ...rest] = inst.args as [Inst, ...Inst[]];
    const operator = INFIX_OPERATORS.get(inst.op);
    if (operator !== undefined) return infix(x, operator, y, scalarOf(first.type).kind !== "float");
    if (PREFIX_OPERATORS.has(inst.op)) return prefix(PREFIX_OPERATORS.get(inst.op)!, x);
    switch (inst.op) {
      case op.not:
        return not(x);
      case op.extract:
        return this.part(x, first.type, op.extract.of(inst));
      case op.extractDynamic:
        return postfix(x, `[${y.text}]`);
      case op.accessChain:
      case op.inBoundsAccessChain: {
        const indexes = rest.map((index, at) => (index.op === op.constant ? Number(index.data) : args[at + 1]!));
        return this.part(x, pointeeOf(first), indexes);
      }
      case op.copy:
      case op.load:
        return x;
      case op.store:
      case op.copyMemory:
        return { text: `${x.text} = ${y.text}` };
      default:
        return undefined;
    }
  }

  protected part(whole: Expression, type: Type, indexes: readonly (number | Expression)[]): Expression {
    let inner: Type | undefined = type;
    return indexes.reduce<Expression>((base, index) => {
      const outer = inner;
      inner = outer && memberType(outer, typeof index === "number" ? index : 0);
      if (typeof index !== "number") return postfix(base, `[${index.text}]`);
      if (outer?.kind === "vector" && outer.count <= 4) return swizzled(base, [index]);
      return postfix(base, outer?.kind === "struct" ? `.${this.member(outer, index)}` : `[${index}]`);
    }, whole);
  }

  /** Adds a line, which takes the offsets of the expressions spelt since the last. */
  protected line(text: string): void {
    this.lines.push({ text: this.indentation + text, offsets: this.offsets });
    this.offsets = [];
  }

  protected indented(print: () => void): void {
    const outer = this.indentation;
    this.indentation += "  ";
    print();
    this.indentation = outer;
  }

  protected statements(statements: readonly Statement[]): void {
    for (const statement of statements) this.statement(statement);
  }

  protected block(statements: readonly Statement[]): void {
    this.indented(() => this.statements(statements));
  }

  /** The body, less a `return` at its end. */
  protected get shownBody(): readonly Statement[] {
    const last = this.body.at(-1);
    return last?.kind === "exit" && last.terminator.op === op.return ? this.body.slice(0, -1) : this.body;
  }

  protected note({ offset }: Inst): void {
    if (offset !== NO_OFFSET && !this.offsets.includes(offset)) this.offsets.push(offset);
  }

  protected operand(value: Inst): Expression {
    if (this.folding.isFolded(value)) return this.spell(value);
    return value.block === null ? this.leaf(value) : atom(this.nameOf(value));
  }

  protected condition({ branch, negated }: Test): Expression {
    this.note(branch);
    const value = this.operand(branch.args[0]!);
    return negated ? not(value) : value;
  }

  /** Prints a loop's continuing part, and returns its test, which must not see the assignments that it chooses. */
  protected continuing(statements: readonly Statement[], leaveIf: Test | undefined): Expression | undefined {
    const last = statements.at(-1);
    if (last?.kind !== "if" || leaveIf === undefined || last.test.branch !== leaveIf.branch) {
      this.statements(statements);
      return leaveIf && this.condition(leaveIf);
    }
    const name = this.names.fresh("leaves");
    this.statements(statements.slice(0, -1));
    this.line(`${this.declaration(name, BOOL, this.condition(leaveIf), false)};`);
    this.statement(last);
    return atom(name);
  }

  protected nameOf(value: Inst): string {
    const variable = this.variableOf(value);
    return this.names.of(variable, variable.decorated?.name, "t");
  }

  /** Gives a variable a value, or declares it with none. */
  protected assign(variable: Inst, value: Expression | undefined, declares: boolean): void {
    const name = this.nameOf(variable);
    const isVariable = this.scopes.isVariable(variable);
    this.line(declares ? `${this.declaration(name, variable.type, value, isVariable)};` : `${name} = ${value!.text};`);
  }

  protected movedValue({ value }: Move): Expression {
    return this.operand(value);
  }

  /** A move that changes nothing. */
  protected isIdle({ phi, value }: Move): boolean {
    return this.variableOf(phi) === this.variableOf(value);
  }

  private spell(inst: Inst): Expression {
    const args = inst.args.map((arg) => this.operand(arg));
    this.note(inst);
    return this.operation(inst, args);
  }

  private statement(statement: Statement): void {
    const undeclared = new Set(this.scopes.declaredBefore(statement));
    const moves = statement.kind === "moves" ? statement.moves.filter((move) => !this.isIdle(move)) : [];
    if (undeclared.size > 0) {
      const values = statement.kind === "code" ? statement.block.insts : moves.map(({ phi }) => phi);
      const assigned = new Set(values.map(this.variableOf));
      for (const variable of undeclared)
        if (!assigned.has(variable) && undeclared.delete(variable)) this.assign(variable, undefined, true);
    }
    if (statement.kind === "moves") this.moves(moves, undeclared);
    else if (statement.kind === "code") for (const inst of statement.block.insts) this.instruction(inst, undeclared);
    else if (statement.kind === "if") this.selection(statement);
    else if (statement.kind === "switch") this.switch(statement);
    else if (statement.kind === "loop") this.loop(statement);
    else if (statement.kind === "break") this.line("break;");
    else if (statement.kind === "continue") this.continue();
    else this.exit(statement.terminator);
  }

  private instruction(inst: Inst, undeclared: Set<Inst>): void {
    if (this.folding.isFolded(inst) || inst.op === op.debug) return;
    if (inst.op === op.local && inst.type.kind === "pointer") {
      const value = inst.args[0] && this.operand(inst.args[0]);
      this.line(`${this.declaration(this.nameOf(inst), inst.type.pointee, value, true)};`);
      return;
    }
    const value = this.spell(inst);
    if (inst.type === VOID) this.line(`${value.text};`);
    else if (!this.folding.isUsed(inst)) this.line(this.discarded(value));
    else this.assign(inst, value, !this.scopes.isVariable(inst) || undeclared.delete(this.variableOf(inst)));
  }

  /** Assigns each variable once nothing still reads its old value. A cycle goes through a temporary. */
  private moves(moves: readonly Move[], declared: ReadonlySet<Inst>): void {
    const pending = new Map(moves.map((move) => [this.variableOf(move.phi), { move, readers: 0 }]));
    const ready = new Set<Move>();
    const countReads = ({ phi, value }: Move, change: number): void =>
      this.folding.forEachName(value, (named) => {
        const other = this.variableOf(named) === this.variableOf(phi) ? undefined : pending.get(this.variableOf(named));
        if (other === undefined) return;
        other.readers += change;
        if (other.readers === 0) ready.add(other.move);
      });
    for (const move of moves) countReads(move, 1);
    for (const { move, readers } of pending.values()) if (readers === 0) ready.add(move);

    const saved = new Map<Move, Expression>();
    while (pending.size > 0) {
      for (const move of ready) {
        ready.delete(move);
        const variable = this.variableOf(move.phi);
        pending.delete(variable);
        this.assign(variable, saved.get(move) ?? this.movedValue(move), declared.has(variable));
        if (!saved.has(move)) countReads(move, -1);
      }
      const stuck = [...pending.values()].find(({ move }) => !saved.has(move))?.move;
      if (stuck === undefined) continue;
      const name = this.names.fresh("next");
      this.line(`${this.declaration(name, stuck.phi.type, this.movedValue(stuck), false)};`);
      saved.set(stuck, atom(name));
      countReads(stuck, -1);
    }
  }

  protected selection({ test, whenTrue, whenFalse }: IfStatement): void {
    const condition = this.condition(test).text;
    if (whenTrue.length === 1 && whenTrue[0]!.kind === "break" && whenFalse.length === 0) {
      this.line(`if (${condition}) { break; }`);
      return;
    }
    this.line(`if (${condition}) {`);
    this.block(whenTrue);
    if (whenFalse.length > 0) {
      this.line("} else {");
      this.block(whenFalse);
    }
    this.line("}");
  }
}
