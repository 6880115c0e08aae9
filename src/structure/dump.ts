/** A statement tree as text, in the manner of C. */
import type { Condition, IfStatement, Statement, SwitchStatement } from "./tree.js";

/** Gives a block its name in a dump or a picture. */
export type NameOf = (block: number) => string;

export const blockName: NameOf = (block) => `b${block}`;

export function dumpStatements(statements: readonly Statement[], nameOf: NameOf = blockName): string {
  const dumper = new Dumper(nameOf);
  dumper.list(statements, "");
  return dumper.lines.map((line) => `${line}\n`).join("");
}

export function dumpCondition(condition: Condition, nameOf: NameOf): string {
  const operand = (inner: Condition): string => {
    const text = dumpCondition(inner, nameOf);
    return (inner.kind === "and" || inner.kind === "or") && inner.kind !== condition.kind ? `(${text})` : text;
  };
  switch (condition.kind) {
    case "branch":
      return `${nameOf(condition.block)}?`;
    case "equals":
      return `${condition.variable} == ${nameOf(condition.value)}`;
    case "flag":
      return condition.flag;
    case "not":
      if (condition.operand.kind !== "equals") return `!${operand(condition.operand)}`;
      return `${condition.operand.variable} != ${nameOf(condition.operand.value)}`;
    case "after":
      return `(${nameOf(condition.block)}, ${dumpCondition(condition.condition, nameOf)})`;
    default:
      return `${operand(condition.left)} ${condition.kind === "and" ? "&&" : "||"} ${operand(condition.right)}`;
  }
}

/** The one line of a statement that holds no others. */
export function dumpSimple(statement: Statement, nameOf: NameOf): string {
  switch (statement.kind) {
    case "block":
      return nameOf(statement.block);
    case "set":
      return `${statement.variable} = ${nameOf(statement.value)}`;
    case "copy":
      return `${statement.variable} = ${statement.from}`;
    case "setFlag": {
      const { flag, value } = statement;
      return `${flag} = ${typeof value === "boolean" ? value : dumpCondition(value, nameOf)}`;
    }
    case "break":
      return statement.from === "loop" ? "break" : "break switch";
    default:
      return statement.kind;
  }
}

class Dumper {
  readonly lines: string[] = [];

  constructor(private readonly nameOf: NameOf) {}

  list(statements: readonly Statement[], indent: string): void {
    for (const statement of statements) {
      if (statement.kind === "if") {
        this.selection(statement, indent);
      } else if (statement.kind === "switch") {
        this.switch(statement, indent);
      } else if (statement.kind === "loop") {
        this.section("loop {", statement.body, indent);
        if (statement.continuing.length > 0) this.section("} continuing {", statement.continuing, indent);
        this.lines.push(`${indent}}`);
      } else {
        this.lines.push(indent + dumpSimple(statement, this.nameOf));
      }
    }
  }

  private section(opening: string, statements: readonly Statement[], indent: string): void {
    this.lines.push(indent + opening);
    this.list(statements, `${indent}  `);
  }

  private selection({ condition, whenTrue, whenFalse }: IfStatement, indent: string): void {
    const head = `if (${dumpCondition(condition, this.nameOf)})`;
    const only = whenTrue.length === 1 && whenFalse.length === 0 ? whenTrue[0] : undefined;
    if (only?.kind === "break" || only?.kind === "continue") {
      this.lines.push(`${indent}${head} ${dumpSimple(only, this.nameOf)}`);
      return;
    }
    this.section(`${head} {`, whenTrue, indent);
    if (whenFalse.length > 0) this.section("} else {", whenFalse, indent);
    this.lines.push(`${indent}}`);
  }

  private switch({ selector, cases }: SwitchStatement, indent: string): void {
    const onBranch = selector.kind === "branch";
    this.lines.push(`${indent}switch (${onBranch ? `${this.nameOf(selector.block)}?` : selector.variable}) {`);
    for (const { values, body, fallsThrough } of cases) {
      this.section(`case ${(onBranch ? values : values.map(this.nameOf)).join(", ")}:`, body, `${indent}  `);
      if (fallsThrough) this.lines.push(`${indent}    fallthrough`);
    }
    this.lines.push(`${indent}}`);
  }
}
