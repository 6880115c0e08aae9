/**
 * Where EXEC is used as a number, takes it from its boolean. The words of the mask then need not be kept through all
 * the ands, ors and phis that made it.
 *
 *   mask(bit);  bitCount(exec)   →   mask(bit);  bitCount(ballot(bit))
 */
import type { Dominators } from "../../analysis/dominators.js";
import { shapeOf } from "../../analysis/shape.js";
import type { Builder } from "../../ir/builder.js";
import type { Func } from "../../ir/func.js";
import { type Block, type Inst, resolve } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import { intType } from "../../ir/types.js";

/** A value that has been EXEC, or one of its words. */
interface Exec {
  bit: Inst;
  part: "whole" | "low" | "high";
  since: Block;
}

export class ExecData {
  private readonly execs: (Exec | undefined)[];
  private readonly dominators: Dominators;

  constructor(
    fn: Func,
    private readonly waveSize: number,
  ) {
    this.execs = new Array(fn.idBound);
    this.dominators = shapeOf(fn).dominators;
  }

  /** Notes that from here on `mask` is known to be the ballot of `bit`. */
  note(mask: Inst, bit: Inst, since: Block): void {
    if (bit.op === op.laneBit || mask.block === null) return;
    this.execs[mask.id] = { bit, part: "whole", since };
    if (mask.op !== op.pack64) return;
    const [low, high] = mask.args as [Inst, Inst];
    if (low === high) return;
    if (low.block !== null) this.execs[low.id] = { bit, part: "low", since };
    if (high.block !== null) this.execs[high.id] = { bit, part: "high", since };
  }

  replaceOperands(inst: Inst, b: Builder): void {
    const { args } = inst;
    for (let i = 0; i < args.length; i++) {
      const exec = this.execs[args[i]!.id];
      if (exec === undefined || !this.dominators.dominates(exec.since.id, b.block.id)) continue;
      const whole = b.emit(op.ballot, intType(this.waveSize), [resolve(exec.bit)]);
      args[i] = exec.part === "whole" ? whole : exec.part === "low" ? b.low32(whole) : b.high32(whole);
    }
  }
}
