/** Lifts the flow's blocks into the function, with their branches and the structurizer's hints. */

import { assume } from "../../../host/assumptions.js";
import type { Block, Inst } from "../../../ir/inst.js";
import { op } from "../../../ir/ops/index.js";
import { MAXWELL_ASSUMED } from "../assumptions.js";
import type { FlowBlock } from "../flow/blocks.js";
import { type Site, Token } from "../flow/explore.js";
import { findHints, type Hints } from "../flow/hints.js";
import { type Instruction, PT } from "../isa/instruction.js";
import { FOREIGN } from "../program.js";
import { testFlags } from "./conditions.js";
import type { Context } from "./context.js";
import { liftOf } from "./table.js";
import { entryOf, STACK_TOKENS, TokenStack } from "./token-stack.js";

type Case = [value: number, target: FlowBlock | null];

const TRAP_MODE = 3;

/** A failed assertion. The hardware would stop the whole program, which no host can, so the thread ends. */
function trap(cx: Context, instruction: Instruction): void {
  if (instruction.operands[0]!.value !== TRAP_MODE) throw cx.unsupported(instruction, "it stops for a debugger");
  assume(cx.shader.assumptions, MAXWELL_ASSUMED.noBreakpoints, "not reached", "the code has BPT.TRAP");
}

export class BodyLifter {
  /** The blocks where the thread ends. They are left open for the stage's epilogue. */
  readonly exits: Block[] = [];
  private readonly starts: Block[];
  private readonly hints: Hints;
  private readonly stack: TokenStack | undefined;

  /** The builder must be in the entry block. */
  constructor(private readonly cx: Context) {
    const { flow, assumptions } = cx.shader;
    this.hints = findHints(flow);
    this.starts = flow.blocks.map(() => cx.b.fn.addBlock());
    if (flow.needsStack) {
      this.stack = new TokenStack(cx.b, flow.tokens[0]!);
      assume(
        assumptions,
        MAXWELL_ASSUMED.controlStack,
        STACK_TOKENS,
        "a pop's target depends on the path, so tokens are kept at run time",
      );
    }
    cx.b.jump(this.starts[0]!);
    // In the order of the code, so that what is inferred from the last write of a register is right.
    for (const block of flow.blocks.toSorted((x, y) => x.place.position - y.place.position)) this.liftBlock(block);
  }

  private liftBlock(block: FlowBlock): void {
    const { b } = this.cx;
    b.block = this.starts[block.id]!;
    this.markLoop(block);
    for (const step of block.steps) {
      if (step instanceof Token) this.stack?.push(step);
      else this.liftInstruction(block, step);
    }
    if (block.site) {
      this.liftTransfer(block, block.site);
    } else {
      this.cx.endBlock();
      b.jump(this.starts[block.next!.id]!);
    }
  }

  /** A loop gets a header of its own, since its first block may head a selection too. */
  private markLoop(block: FlowBlock): void {
    const loop = this.hints.loops.get(block);
    if (!loop?.merge) return;
    const { b } = this.cx;
    b.block.merge = this.starts[loop.merge.id]!;
    b.block.continueTarget = this.starts[(loop.continueTarget ?? block).id]!;
    const body = b.fn.addBlock();
    b.jump(body);
    b.block = body;
  }

  /** Code from outside the file counts as the call that led to it. */
  private begin(block: FlowBlock, instruction: Instruction): void {
    let { offset } = instruction;
    for (let call = block.place.frame.caller; offset >= FOREIGN && call; call = call.frame.caller) {
      offset = call.instruction.offset;
    }
    if (offset < FOREIGN) this.cx.b.offset = offset;
    this.cx.flushedWidth = this.cx.denormals.flushedBy(instruction);
    this.cx.registers.runUnder(instruction.guard, instruction.guardInverted);
  }

  private liftInstruction(block: FlowBlock, instruction: Instruction): void {
    // Only control flow has no lift, and it is a step only where its condition is never true.
    const lift = liftOf(instruction.layout);
    if (!lift || (instruction.guard === PT && instruction.guardInverted)) return;
    this.begin(block, instruction);
    lift(this.cx, instruction);
  }

  private liftTransfer(block: FlowBlock, site: Site): void {
    const { cx } = this;
    const { b } = cx;
    const { instruction, transfer } = site;
    this.begin(block, instruction);
    if (instruction.mnemonic === "BPT") trap(cx, instruction);
    const condition = b.and(cx.registers.guard, testFlags(cx, instruction.choice("condition") ?? "T"));
    const entry = transfer.action === "table" ? this.tableEntry(instruction) : undefined;
    cx.endBlock();
    const merge = this.hints.selections.get(block);
    if (merge) b.block.merge = this.starts[merge.id]!;
    const popped = transfer.action === "pop" && this.stack ? transfer.kind : undefined;
    if (block.next) {
      const taken = entry || popped ? b.fn.addBlock() : this.blockFor(block.targets[0]!.block);
      b.branch(condition, taken, this.starts[block.next.id]!);
      if (!entry && !popped) return;
      b.block = taken;
    }
    if (block.targets.length === 1 && !popped) {
      b.jump(this.blockFor(block.targets[0]!.block));
      return;
    }
    const { tokens } = cx.shader.flow;
    const cases = block.targets.map(({ key, block: target }): Case => [popped ? entryOf(tokens[key]!) : key, target]);
    this.choose(popped ? this.stack!.pop(popped) : (entry ?? b.u32(0)), cases);
  }

  private tableEntry({ operands: [operand] }: Instruction): Inst {
    const { b, registers } = this.cx;
    const index = registers.word(operand!.register);
    if (operand!.kind !== "constant") return index;
    return b.op(op.bankLoad, b.u32(operand!.bank), b.op(op.iadd, index, b.u32(operand!.value)));
  }

  private blockFor(target: FlowBlock | null): Block {
    if (target) return this.starts[target.id]!;
    this.exits.push(this.cx.b.fn.addBlock());
    return this.exits.at(-1)!;
  }

  /** A switch whose default is its last case. */
  private choose(selector: Inst, cases: Case[]): void {
    const { b } = this.cx;
    const destinations = [...new Set(cases.map(([, target]) => target).reverse())];
    const successors = destinations.map((target) => this.blockFor(target));
    const named = cases.filter(([, target]) => target !== destinations[0]);
    const values = named.map(([value]) => value);
    const targets = named.map(([, target]) => destinations.indexOf(target));
    if (named.length === 0) b.jump(successors[0]!);
    else b.terminate(op.switch, [selector], successors, { values, targets });
  }
}
