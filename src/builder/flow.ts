/** Turns structured statements, labels and gotos into a plain graph with hints. The structure pass does the rest. */

import type { Builder } from "../ir/builder.js";
import type { Block, Inst } from "../ir/inst.js";
import { op } from "../ir/ops/index.js";
import { badUsage } from "../support/errors.js";

/** Builds statements where the builder stands. */
type Body = () => void;

export interface FlowCase {
  values: readonly number[];
  isDefault: boolean;
  body: Body;
  fallsThrough: boolean;
}

export class Flow {
  private readonly breakTargets: Block[] = [];
  private readonly continueTargets: Block[] = [];

  constructor(private readonly b: Builder) {}

  /** Runs on into `block`, and builds there. */
  enter(block: Block): void {
    this.b.jump(block);
    this.b.block = block;
  }

  /** What is built next cannot be reached, until a label is placed. */
  goto(target: Block): void {
    this.b.jump(target);
    this.b.block = this.b.fn.addBlock();
  }

  return(): void {
    this.b.terminate(op.return);
    this.b.block = this.b.fn.addBlock();
  }

  break(): void {
    this.goto(this.breakTargets.at(-1) ?? misplaced("break is outside any loop or switch"));
  }

  continue(): void {
    this.goto(this.continueTargets.at(-1) ?? misplaced("continue is outside any loop"));
  }

  if(condition: Inst, whenTrue: Body, whenFalse: Body | undefined): void {
    const { b } = this;
    const [trueStart, merge] = [b.fn.addBlock(), b.fn.addBlock()];
    const falseStart = whenFalse ? b.fn.addBlock() : merge;
    b.block.merge = merge;
    b.branch(condition, trueStart, falseStart);
    this.arm(trueStart, whenTrue, merge);
    if (whenFalse) this.arm(falseStart, whenFalse, merge);
    b.block = merge;
  }

  switch(selector: Inst, cases: readonly FlowCase[]): void {
    const { b } = this;
    const starts = cases.map(() => b.fn.addBlock());
    const merge = b.fn.addBlock();
    const successors = [...new Set([starts[cases.findIndex((each) => each.isDefault)] ?? merge, ...starts])];
    const indexOf = new Map(successors.map((block, index) => [block, index]));
    const values = cases.flatMap((each) => each.values);
    const targets = cases.flatMap((each, index) => each.values.map(() => indexOf.get(starts[index]!)!));
    b.block.merge = merge;
    b.terminate(op.switch, [selector], successors, { values, targets });
    this.breakTargets.push(merge);
    cases.forEach(({ body, fallsThrough }, index) => {
      this.arm(starts[index]!, body, (fallsThrough ? starts[index + 1] : undefined) ?? merge);
    });
    this.breakTargets.pop();
    b.block = merge;
  }

  /** Every loop form is `loop { before; body; continuing: step; after }`, where a test that fails ends it. */
  loop(body: Body, parts: { before?: () => Inst; step?: Body; after?: () => Inst }): void {
    const { b } = this;
    const [header, continueTarget, merge] = [b.fn.addBlock(), b.fn.addBlock(), b.fn.addBlock()];
    header.merge = merge;
    header.continueTarget = continueTarget;
    this.enter(header);
    this.enter(b.fn.addBlock());
    this.breakTargets.push(merge);
    this.continueTargets.push(continueTarget);
    const start = parts.before ? b.fn.addBlock() : b.block;
    if (parts.before) b.branch(parts.before(), start, merge);
    this.arm(start, body, continueTarget);

    b.block = continueTarget;
    parts.step?.();
    if (parts.after) b.branch(parts.after(), header, merge);
    else b.jump(header);
    this.breakTargets.pop();
    this.continueTargets.pop();
    b.block = merge;
  }

  private arm(start: Block, body: Body, next: Block): void {
    this.b.block = start;
    body();
    this.b.jump(next);
  }
}

function misplaced(message: string): never {
  throw badUsage(message);
}
