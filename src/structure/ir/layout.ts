/**
 * Lays a function's code out again as a statement tree says. Every construct gets a merge block of its own and every
 * loop a continue target of its own, which keeps clear of SPIR-V's rules on sharing them.
 */
import { Builder } from "../../ir/builder.js";
import type { Func } from "../../ir/func.js";
import { Block, type Inst, type Variable } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import { BOOL, type Type, U32 } from "../../ir/types.js";
import { getOrMake } from "../../support/maps.js";
import {
  blocksIn,
  breakCondition,
  type Condition,
  type IfStatement,
  type LoopStatement,
  type Statement,
  type SwitchStatement,
} from "../tree.js";
import { switchTargets } from "./switch-targets.js";

export interface LaidOutLoop {
  header: Block;
  /** The block that headed the loop before, if it was one. */
  original: Block | undefined;
  parent: LaidOutLoop | undefined;
}

export interface Layout {
  /** The innermost loop around each block, by id. */
  loopOf: (LaidOutLoop | undefined)[];
  /** The tree's own variables. */
  ownVariables: Set<Variable>;
  /** The new graph has paths that the old one had not, though none is ever taken. Values may have lost dominance. */
  addsPaths: boolean;
}

/** A boolean value, or its opposite. `source` is the block whose branch it is, if it is exactly that. */
interface Test {
  value: Inst;
  negated: boolean;
  source?: Block;
}

/** The function's blocks must have no phis. They are replaced by new ones, which take over their instructions. */
export function layOut(fn: Func, body: readonly Statement[]): Layout {
  return new LayoutWriter(fn).write(body);
}

class LayoutWriter {
  private readonly originals: readonly Block[];
  private readonly b: Builder;
  private readonly loopOf: (LaidOutLoop | undefined)[] = [undefined];
  private readonly variables = new Map<string, Variable>();
  private loop: LaidOutLoop | undefined;
  /** The merge of the innermost switch inside the innermost loop. */
  private switchMerge: Block | undefined;
  /** The current block holds an original block's code. */
  private holdsCode = false;
  private temporaries = 0;

  constructor(private readonly fn: Func) {
    this.originals = fn.blocks;
    fn.blocks = [];
    this.b = new Builder(fn);
    this.b.folding = false;
  }

  write(body: readonly Statement[]): Layout {
    this.statements(body);
    if (this.isOpen()) this.b.terminate(op.unreachable);
    const ownVariables = new Set(this.variables.values());
    return { loopOf: this.loopOf, ownVariables, addsPaths: ownVariables.size > 0 };
  }

  private isOpen(): boolean {
    return this.b.block.terminator === null;
  }

  private start(block: Block): void {
    block.id = this.fn.blocks.length;
    this.fn.blocks.push(block);
    this.loopOf.push(this.loop);
    this.b.block = block;
    this.holdsCode = false;
  }

  private jumpIfOpen(target: Block): void {
    if (this.isOpen()) this.b.jump(target);
  }

  private goOnInNewBlock(): void {
    const block = unplacedBlock();
    this.b.jump(block);
    this.start(block);
  }

  private startMerge(merge: Block): void {
    this.start(merge);
    if (merge.predecessors.length === 0) this.b.terminate(op.unreachable);
  }

  private variable(name: string, type: Type = U32): Variable {
    return getOrMake(this.variables, name, () => this.fn.addVariable(type, name));
  }

  private statements(statements: readonly Statement[]): void {
    for (const statement of statements) {
      if (!this.isOpen()) return;
      if (statement.kind === "if") this.selection(statement);
      else if (statement.kind === "switch") this.switch(statement);
      else if (statement.kind === "loop") this.repetition(statement);
      else this.simpleStatement(statement);
    }
  }

  private simpleStatement(statement: Exclude<Statement, IfStatement | SwitchStatement | LoopStatement>): void {
    const { b } = this;
    if (statement.kind === "block") {
      this.code(statement.block);
    } else if (statement.kind === "return") {
      const exit = this.originals[statement.block]!.terminator!;
      // The header of a loop that never repeats must still end in a branch.
      if (b.block.merge !== null) this.goOnInNewBlock();
      b.terminate(exit.op, exit.args.slice(), [], exit.data);
    } else if (statement.kind === "set") {
      b.setVar(this.variable(statement.variable), b.u32(statement.value));
    } else if (statement.kind === "copy") {
      b.setVar(this.variable(statement.variable), b.getVar(this.variable(statement.from)));
    } else if (statement.kind === "setFlag") {
      const { value } = statement;
      b.setVar(this.variable(statement.flag, BOOL), typeof value === "boolean" ? b.bool(value) : this.value(value));
    } else if (statement.kind === "break") {
      b.jump(statement.from === "loop" ? this.loop!.header.merge! : this.switchMerge!);
    } else {
      b.jump(this.loop!.header.continueTarget!);
    }
  }

  private code(index: number): void {
    const original = this.originals[index]!;
    if (this.holdsCode) this.goOnInNewBlock();
    this.b.block.name ??= original.name;
    const { block } = this.b;
    for (const inst of original.insts) inst.block = block;
    block.insts = block.insts.length === 0 ? original.insts.slice() : block.insts.concat(original.insts);
    this.b.offset = original.terminator!.offset;
    this.holdsCode = original.insts.length > 0;
  }

  private value(condition: Condition): Inst {
    const { value, negated } = this.test(condition);
    return negated ? this.b.not(value) : value;
  }

  private test(condition: Condition): Test {
    const { b } = this;
    switch (condition.kind) {
      case "branch": {
        const source = this.originals[condition.block]!;
        return { value: source.terminator!.args[0]!, negated: false, source };
      }
      case "equals":
        return {
          value: b.op(op.ieq, b.getVar(this.variable(condition.variable)), b.u32(condition.value)),
          negated: false,
        };
      case "flag":
        return { value: b.getVar(this.variable(condition.flag, BOOL)), negated: false };
      case "not": {
        const test = this.test(condition.operand);
        return { ...test, negated: !test.negated };
      }
      case "after":
        this.code(condition.block);
        return this.test(condition.condition);
      default:
        return { value: this.shortCircuit(condition.kind, condition.left, condition.right), negated: false };
    }
  }

  private shortCircuit(kind: "and" | "or", left: Condition, right: Condition): Inst {
    const { b } = this;
    if (blocksIn(right).length === 0) return b.op(op[kind], this.value(left), this.value(right));
    const result = this.variable(`condition${this.temporaries++}`, BOOL);
    const test = this.test(left);
    b.setVar(result, b.bool(kind === "or"));
    const [undecided, merge] = [unplacedBlock(), unplacedBlock()];
    this.openSelection(merge, undefined);
    if (kind === "and") this.branch(test, undecided, merge);
    else this.branch(test, merge, undecided);
    this.start(undecided);
    b.setVar(result, this.value(right));
    b.jump(merge);
    this.start(merge);
    return b.getVar(result);
  }

  private branch({ value, negated, source }: Test, whenTrue: Block, whenFalse: Block): void {
    const weights = source ? op.branch.of(source.terminator!) : null;
    this.b.terminate(op.branch, [value], negated ? [whenFalse, whenTrue] : [whenTrue, whenFalse], weights);
  }

  private openSelection(merge: Block, source: Block | undefined): void {
    if (this.b.block.merge !== null) this.goOnInNewBlock();
    this.b.block.merge = merge;
    if (source?.continueTarget === null) this.b.block.control = source.control;
  }

  private selection(statement: IfStatement): void {
    const { whenTrue, whenFalse } = statement;
    const test = this.test(statement.condition);
    if (whenTrue.length === 0 && whenFalse.length === 0) return;
    const merge = unplacedBlock();
    // A loop's test needs no merge, and readers of SPIR-V know a while loop by that.
    if (!this.switchMerge && breakCondition(statement)) {
      this.branch(test, this.loop!.header.merge!, merge);
      this.start(merge);
      return;
    }
    const trueStart = whenTrue.length > 0 ? unplacedBlock() : merge;
    const falseStart = whenFalse.length > 0 ? unplacedBlock() : merge;
    this.openSelection(merge, test.source);
    this.branch(test, trueStart, falseStart);
    if (trueStart !== merge) this.arm(trueStart, whenTrue, merge);
    if (falseStart !== merge) this.arm(falseStart, whenFalse, merge);
    this.startMerge(merge);
  }

  private arm(start: Block, statements: readonly Statement[], next: Block): void {
    this.start(start);
    this.statements(statements);
    this.jumpIfOpen(next);
  }

  private switch({ selector, cases }: SwitchStatement): void {
    const source = selector.kind === "branch" ? this.originals[selector.block] : undefined;
    const merge = unplacedBlock();
    const starts = cases.map(({ body, fallsThrough }, index) =>
      body.length > 0 || fallsThrough || cases[index - 1]?.fallsThrough ? unplacedBlock() : merge,
    );
    this.openSelection(merge, source);
    const value = selector.kind === "variable" ? this.b.getVar(this.variable(selector.variable)) : undefined;
    const { successors, data } = switchTargets(cases, starts, source && op.switch.of(source.terminator!));
    this.b.terminate(op.switch, [value ?? source!.terminator!.args[0]!], successors, data);

    const outerMerge = this.switchMerge;
    this.switchMerge = merge;
    cases.forEach(({ body, fallsThrough }, index) => {
      if (starts[index] !== merge) this.arm(starts[index]!, body, fallsThrough ? starts[index + 1]! : merge);
    });
    this.switchMerge = outerMerge;
    this.startMerge(merge);
  }

  private repetition({ header: index, body, continuing }: LoopStatement): void {
    const original = index === undefined ? undefined : this.originals[index];
    const [header, continueTarget, merge] = [unplacedBlock(), unplacedBlock(), unplacedBlock()];
    header.merge = merge;
    header.continueTarget = continueTarget;
    if (original?.continueTarget) header.control = original.control;
    const { loop: outerLoop, switchMerge: outerMerge } = this;
    this.loop = { header, original, parent: outerLoop };
    this.switchMerge = undefined;

    this.b.jump(header);
    this.arm(header, body, continueTarget);
    this.start(continueTarget);
    const leaves = breakCondition(continuing.at(-1));
    this.statements(leaves ? continuing.slice(0, -1) : continuing);
    if (leaves) this.branch(this.test(leaves), merge, header);
    else this.b.jump(header);

    this.loop = outerLoop;
    this.switchMerge = outerMerge;
    this.startMerge(merge);
  }
}

/** A block that gets its place and id when it is started. */
function unplacedBlock(): Block {
  return new Block(-1);
}
