/**
 * Finds the values that must be variables, and where to declare them. Dominance reaches further than a pair of braces:
 *
 *   loop { let x = f(); if (c) { break; } }  g(x)     →     var x;  loop { x = f(); if (c) { break; } }  g(x)
 */
import type { Func } from "../../ir/func.js";
import type { Inst } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import { groupBy } from "../../support/maps.js";
import type { Folding } from "./folding.js";
import { childrenOf, type Statement } from "./statements.js";

/** A statement, and the list that holds it. */
interface Place {
  readonly statement: Statement;
  readonly list: { isOpen: boolean; readonly owner: Place | null };
}

export class Scopes {
  /** For each named value, the first statement that mentions it in the innermost list that holds all mentions. */
  private readonly homes: (Place | undefined)[];
  private readonly variables = new Set<Inst>();
  private readonly declarations: Map<Statement, Inst[]>;

  constructor(
    fn: Func,
    body: readonly Statement[],
    private readonly folding: Folding,
    private readonly variableOf: (value: Inst) => Inst,
  ) {
    this.homes = new Array(fn.idBound).fill(undefined);
    this.walk(body, null);
    this.declarations = groupBy(this.variables, (variable) => this.homes[variable.id]!.statement);
  }

  /** Whether a value is declared apart from its definition, which is then an assignment. */
  isVariable(value: Inst): boolean {
    return this.variables.has(this.variableOf(value));
  }

  declaredBefore(statement: Statement): readonly Inst[] {
    return this.declarations.get(statement) ?? [];
  }

  private walk(statements: readonly Statement[], owner: Place | null, last?: Inst): void {
    const list = { isOpen: true, owner };
    for (const statement of statements) {
      const place = { statement, list };
      this.mentionsOf(place);
      if (statement.kind === "loop") {
        this.walk(statement.body, place);
        this.walk(statement.continuing, place, statement.leaveIf?.branch.args[0]);
      } else {
        for (const child of childrenOf(statement)) this.walk(child, place);
      }
    }
    if (last !== undefined) this.use(last, owner!);
    list.isOpen = false;
  }

  private mentionsOf(place: Place): void {
    const { statement } = place;
    if (statement.kind === "code") {
      for (const inst of statement.block.insts) {
        if (this.folding.isFolded(inst)) continue;
        for (const arg of inst.args) this.use(arg, place);
        this.mention(inst, place);
      }
    } else if (statement.kind === "moves") {
      for (const { phi, value } of statement.moves) {
        this.use(value, place);
        this.mention(phi, place);
      }
    } else if (statement.kind === "if") {
      this.use(statement.test.branch.args[0]!, place);
    } else if ("terminator" in statement) {
      for (const arg of statement.terminator.args) this.use(arg, place);
    }
  }

  private use(operand: Inst, place: Place): void {
    this.folding.forEachName(operand, (named) => this.mention(named, place));
  }

  private mention(named: Inst, place: Place): void {
    const value = this.variableOf(named);
    let home = this.homes[value.id] ?? place;
    if (value.op === op.phi || !home.list.isOpen) this.variables.add(value);
    while (!home.list.isOpen) home = home.list.owner!;
    this.homes[value.id] = home;
  }
}
