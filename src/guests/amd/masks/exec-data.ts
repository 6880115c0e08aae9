/**
 * Where EXEC is used as a number, takes it from its boolean. The words of the mask then need not be kept through all
 * the ands, ors and phis that made it.
 *
 *   mask(bit);  bitCount(exec)   →   mask(bit);  bitCount(ballot(bit))
 */
import type { Dominators } from "../../../analysis/dominators.js";
import { shapeOf } from "../../../analysis/shape.js";
import { Builder } from "../../../ir/builder.js";
import type { Func } from "../../../ir/func.js";
import { type Block, type Inst, resolve } from "../../../ir/inst.js";
import { op } from "../../../ir/ops/index.js";
import { intType } from "../../../ir/types.js";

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
    if (bit.op === op.laneBit) return;
    this.add(mask, { bit, part: "whole", since });
    if (mask.op !== op.pack64 || mask.args[0] === mask.args[1]) return;
    this.add(mask.args[0]!, { bit, part: "low", since });
    this.add(mask.args[1]!, { bit, part: "high", since });
  }

  private add(value: Inst, exec: Exec): void {
    const earlier = this.execs[value.id];
    const isKnown = earlier?.bit === exec.bit && this.dominators.dominates(earlier.since.id, exec.since.id);
    if (value.block !== null && !isKnown) this.execs[value.id] = exec;
  }

  replaceOperands(inst: Inst, b: Builder): void {
    const { args } = inst;
    for (let i = 0; i < args.length; i++) args[i] = this.valueFor(args[i]!, b);
    if (inst.op === op.readLane) this.replaceStarts(b);
  }

  /** A loop that reads lanes one by one starts with EXEC as the set that is left. */
  private replaceStarts({ fn, block }: Builder): void {
    const edge = 1 - block.predecessors.indexOf(block);
    if (block.predecessors.length !== 2 || edge > 1) return;
    const before = new Builder(fn);
    before.block = block.predecessors[edge]!;
    for (const { args } of block.phis) args[edge] = this.valueFor(args[edge]!, before);
  }

  private valueFor(value: Inst, b: Builder): Inst {
    const exec = this.execs[value.id];
    if (exec === undefined || !this.dominators.dominates(exec.since.id, b.block.id)) return value;
    const whole = b.emit(op.ballot, intType(this.waveSize), [resolve(exec.bit)]);
    return exec.part === "whole" ? whole : exec.part === "low" ? b.low32(whole) : b.high32(whole);
  }
}
