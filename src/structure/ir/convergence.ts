/** Which instructions depend on the lanes that run them together. */
import type { Func } from "../../ir/func.js";
import type { Block, Inst } from "../../ir/inst.js";
import { Effect } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";

/** Like `Effect.Convergent`, but a call to a function that has no such instruction does not count. */
export class Convergence {
  private readonly harmless = new Set<Func>();

  constructor(functions: readonly Func[]) {
    if (functions.length <= 1) return;
    for (const fn of functions) this.harmless.add(fn);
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
    for (const inst of block.insts) if (this.isConvergent(inst)) return inst;
    return undefined;
  }

  private isConvergent(inst: Inst): boolean {
    if ((inst.op.effects & Effect.Convergent) === 0) return false;
    return inst.op !== op.call || !this.harmless.has(op.call.of(inst));
  }
}
