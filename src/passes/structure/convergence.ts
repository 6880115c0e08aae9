/** Which instructions depend on the lanes that run them together, and whether a baseline structurizer parts those. */
import { Uniformity } from "../../analysis/uniformity.js";
import { unsupported } from "../../errors.js";
import type { Func } from "../../ir/func.js";
import { type Block, type Inst, NO_OFFSET } from "../../ir/inst.js";
import { Effect } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";

/** Like `Effect.Convergent`, but a call to a function that has no such instruction does not count. */
export class Convergence {
  private readonly harmless: Set<Func>;

  constructor(functions: readonly Func[]) {
    this.harmless = new Set(functions.length > 1 ? functions : []);
    const callers = new Map<Func, Func[]>([...this.harmless].map((fn) => [fn, []]));
    const convergent = new Set<Func>();
    for (const fn of this.harmless) {
      fn.forEachInst((inst) => {
        if (inst.op === op.call) callers.get(op.call.of(inst))?.push(fn);
        if (this.isConvergent(inst)) convergent.add(fn);
      });
    }
    for (const fn of convergent) {
      this.harmless.delete(fn);
      for (const caller of callers.get(fn)!) convergent.add(caller);
    }
  }

  firstIn(block: Block): Inst | undefined {
    return block.insts.find((inst) => this.isConvergent(inst));
  }

  private isConvergent(inst: Inst): boolean {
    if ((inst.op.effects & Effect.Convergent) === 0) return false;
    return inst.op !== op.call || !this.harmless.has(op.call.of(inst));
  }
}

/**
 * Fails where a convergent instruction might not see the lanes that it should: it comes after a branch that parts
 * lanes, and is not in a block for which `keepsLanes` holds.
 */
export function refuseLostConvergence(
  fn: Func,
  structurizer: string,
  convergence: Convergence,
  keepsLanes: (block: number) => boolean,
): void {
  const uniformity = new Uniformity(fn);
  const parts = (block: Block): boolean => block.successors.length > 1 && !uniformity.isUniform(block.terminator!);
  const afterParting = new Set(fn.blocks.filter(parts).flatMap((block) => block.successors));
  for (const block of afterParting) {
    for (const successor of block.successors) afterParting.add(successor);
    const inst = convergence.firstIn(block);
    if (!inst || keepsLanes(block.id)) continue;
    throw unsupported(`the ${structurizer} structurizer does not bring lanes back together for this ${inst.op.name}`, {
      offset: inst.offset === NO_OFFSET ? undefined : inst.offset,
      advice: "Use the auto structurizer.",
    });
  }
}
