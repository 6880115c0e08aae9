/** Maxwell's constant banks, each a uniform buffer. */
import type { Builder } from "../../ir/builder.js";
import type { Inst } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import { U32 } from "../../ir/types.js";
import { times } from "../../support/lists.js";
import { type Lowering, oneOf, withLiteral } from "../lowering.js";
import { UniformBuffer } from "./bound-memory.js";
import { loadElement } from "./memory.js";

const BANK_BYTES = 0x1_0000;
/** A bank chosen at run time may be any that the stage has. */
const BANKS = { compute: 8, graphics: 18 } as const;

export class Banks {
  /** How far into each bank the code can read. */
  private readonly reach = new Map<number, number>();
  private readonly buffers = new Map<number, UniformBuffer>();
  private readonly count: number;

  constructor(
    private readonly lowering: Lowering,
    accesses: readonly Inst[],
  ) {
    this.count = lowering.context.stage === "compute" ? BANKS.compute : BANKS.graphics;
    for (const inst of accesses) {
      if (inst.op !== op.bankLoad) continue;
      const [bank, offset] = inst.args as [Inst, Inst];
      const end = offset.op === op.constant ? Math.min(Number(offset.data) + 4, BANK_BYTES) : BANK_BYTES;
      const banks = bank.op === op.constant ? [Number(bank.data)] : times(this.count, (index) => index);
      for (const index of banks) this.reach.set(index, Math.max(this.reach.get(index) ?? 0, end));
    }
  }

  load(b: Builder, bank: Inst, offset: Inst): Inst {
    if (bank.op === op.constant) return this.loadFrom(b, Number(bank.data), offset);
    return oneOf(b, bank, this.count + 1, (index) => [
      index < this.count ? this.loadFrom(b, index, offset) : b.u32(0),
    ])[0]!;
  }

  private loadFrom(b: Builder, bank: number, offset: Inst): Inst {
    let buffer = this.buffers.get(bank);
    if (!buffer) {
      const bytes = Math.min(this.reach.get(bank)!, this.lowering.host.profile.uniformBufferBytes);
      buffer = new UniformBuffer(this.lowering, `c${bank}`, { kind: "bank", bank }, bytes);
      this.buffers.set(bank, buffer);
    }
    return b.select(withLiteral(b, op.ult, offset, BANK_BYTES), loadElement(b, buffer, offset, U32), b.u32(0));
  }
}
