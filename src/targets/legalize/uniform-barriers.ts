/**
 * Makes every invocation run every barrier, where a target cannot prove that they do. The code between barriers is cut into
 * segments, which an invocation enters only if its own path leads there. A loop around a barrier turns until a vote
 * says that none is still in it. This assumes nothing about the conditions.
 *
 *   while (i < load n) {              loop {
 *     A                                 if (next == test) { if (i < load n) { A; next = B } else { next = after } }
 *     barrier               →           barrier
 *     B                                 if (next == B) { B; next = test }
 *   }                                   if (!anyInWorkgroup(next == test)) break
 *                                     }
 *
 * The function must be structured, and has to be structured again afterwards. `simt/barriers` does the like for a guest,
 * before structuring and only where its own analysis finds that threads part.
 */

import { Builder } from "../../ir/builder.js";
import { orderBlocks, splitBlock } from "../../ir/cfg.js";
import type { Func } from "../../ir/func.js";
import type { Block, Inst, Variable } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import { U32 } from "../../ir/types.js";
import { constructSsa } from "../../opt/ssa.js";
import { dispatchTo } from "../../simt/linearize/index.js";
import { mendValues } from "../../simt/linearize/values.js";
import { phisToVariables } from "../../structure/ir/phi-variables.js";

/** The function as a straight line of steps. */
type Step =
  | { kind: "segment"; blocks: Block[] }
  | { kind: "barrier"; barrier: Inst }
  | { kind: "loop" }
  | { kind: "repeat"; header: Block };

/** The value of `next` in an invocation that has returned. */
const FINISHED = -1;

export interface BarrierOptions {
  isBarrier(inst: Inst): boolean;
  /** Writes a word that the workgroup shares, which starts as 0. */
  writeVote(b: Builder, word: Inst): void;
  /** Reads it between two barriers. */
  readVote(b: Builder): Inst;
}

export function runEveryBarrier(fn: Func, options: BarrierOptions): void {
  phisToVariables(fn, true);
  new Skeleton(fn, options, stepsOf(fn, options)).build();
  orderBlocks(fn);
  mendValues(fn);
  constructSsa(fn);
}

function stepsOf(fn: Func, { isBarrier }: BarrierOptions): Step[] {
  const blocks = fn.blocks.slice();
  const barriersBefore = [0];
  for (const { insts } of blocks) barriersBefore.push(barriersBefore.at(-1)! + Number(insts.some(isBarrier)));
  const headersByLatch = new Map<Block, Block>();
  const steps: Step[] = [];
  const extend = (block: Block): void => {
    const last = steps.at(-1);
    if (last?.kind === "segment") last.blocks.push(block);
    else steps.push({ kind: "segment", blocks: [block] });
  };
  // Splitting moves terminators, so the latches are found first.
  const latches = blocks.map((block) => block.predecessors.find(({ id }) => id >= block.id));
  for (const block of blocks) {
    const latch = latches[block.id];
    if (latch !== undefined && barriersBefore[latch.id + 1]! > barriersBefore[block.id]!) {
      headersByLatch.set(latch, block);
      steps.push({ kind: "loop" });
    }
    extend(block);
    for (let rest = block; rest.insts.some(isBarrier); extend(rest)) {
      const at = rest.insts.findIndex(isBarrier);
      steps.push({ kind: "barrier", barrier: rest.insts[at]! });
      rest = splitAround(fn, rest, at);
    }
    if (headersByLatch.has(block)) steps.push({ kind: "repeat", header: headersByLatch.get(block)! });
  }
  return steps;
}

/** Takes an instruction out of a block, and returns a new block with all that came after it. */
function splitAround(fn: Func, block: Block, at: number): Block {
  const rest = splitBlock(fn, block, at + 1);
  block.insts.pop();
  const b = new Builder(fn);
  b.block = block;
  b.jump(rest);
  return rest;
}

class Skeleton {
  private readonly b: Builder;
  /** The id of the block that the invocation runs next. */
  private readonly next: Variable;
  /** Counts the votes, so that the vote's variable never has to be cleared. */
  private readonly round: Variable;
  /** The blocks that can be reached from another segment. */
  private readonly entries = new Set<Block>();
  private readonly loops: Block[] = [];

  constructor(
    private readonly fn: Func,
    private readonly options: BarrierOptions,
    private readonly steps: readonly Step[],
  ) {
    this.b = new Builder(fn);
    this.next = fn.addVariable(U32, "next");
    this.round = fn.addVariable(U32, "round");
  }

  build(): void {
    const { b } = this;
    b.setVar(this.round, b.u32(0));
    const ends = this.steps.map((step) => (step.kind === "segment" ? this.detach(step.blocks) : undefined));
    for (const [index, step] of this.steps.entries()) {
      if (step.kind === "barrier") b.append(step.barrier);
      else if (step.kind === "loop") this.beginLoop();
      else if (step.kind === "repeat") this.endLoop(step.header);
      else if (index > 0) this.gate(step.blocks, ends[index]!);
      b.block = ends[index] ?? b.block;
    }
    b.terminate(op.return);
  }

  /** Sends every way out of a segment to one new block, having noted where it led. */
  private detach(blocks: readonly Block[]): Block {
    const { b, fn } = this;
    const inside = new Set<Block | null>(blocks);
    const end = fn.addBlock();
    const leave = (from: Block, next: number): void => {
      b.block = from;
      b.setVar(this.next, b.u32(next));
      b.jump(end);
    };
    for (const block of blocks) {
      if (!inside.has(block.merge)) block.merge = null;
      if (!inside.has(block.continueTarget)) block.continueTarget = null;
      if (block.successors.length === 0) leave(block, FINISHED);
      for (const [index, successor] of block.successors.entries()) {
        if (inside.has(successor) || successor === end) continue;
        const stub = fn.addBlock();
        successor.predecessors.splice(successor.predecessors.indexOf(block), 1);
        block.successors[index] = stub;
        stub.predecessors.push(block);
        this.entries.add(successor);
        leave(stub, successor.id);
      }
    }
    return end;
  }

  private isNext(block: Block): Inst {
    return this.b.op(op.ieq, this.b.getVar(this.next), this.b.u32(block.id));
  }

  private gate(blocks: readonly Block[], end: Block): void {
    const { b } = this;
    const stops = blocks.filter((block) => this.entries.has(block)).map((block) => ({ block, number: block.id }));
    b.block.merge = end;
    dispatchTo(b, b.getVar(this.next), stops, end);
  }

  private goOn(): Block {
    const block = this.fn.addBlock();
    this.b.jump(block);
    this.b.block = block;
    return block;
  }

  private beginLoop(): void {
    this.loops.push(this.goOn());
    this.goOn();
  }

  private endLoop(first: Block): void {
    const { b, fn } = this;
    const round = b.op(op.iadd, b.getVar(this.round), b.u32(1));
    b.setVar(this.round, round);
    b.ifThen(this.isNext(first), () => this.options.writeVote(b, round));
    const again = b.op(op.ieq, this.options.readVote(b), round);
    const header = this.loops.pop()!;
    header.continueTarget = fn.addBlock();
    header.merge = fn.addBlock();
    b.branch(again, header.continueTarget, header.merge);
    b.block = header.continueTarget;
    b.jump(header);
    b.block = header.merge;
  }
}
