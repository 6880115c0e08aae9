/** Constant banks, each a uniform buffer. */
import type { Builder } from "../../ir/builder.js";
import type { Inst } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import { U32 } from "../../ir/types.js";
import { times } from "../../support/lists.js";
import { oneOf, type ResourceContext, withLiteral } from "../context.js";
import { UniformBuffer } from "./bound-memory.js";
import { loadElement } from "./memory.js";

export class Banks {
  /** How far into each bank the code can read. */
  private readonly reach = new Map<number, number>();
  private readonly buffers = new Map<number, UniformBuffer>();
  private readonly count: number;
  private readonly bytes: number;

  constructor(
    private readonly cx: ResourceContext,
    accesses: readonly Inst[],
  ) {
    this.count = cx.rules.banks?.count(cx.stage) ?? 0;
    this.bytes = cx.rules.banks?.bytes ?? 0;
    for (const inst of accesses) {
      if (inst.op !== op.bankLoad) continue;
      const [bank, offset] = inst.args as [Inst, Inst];
      const end = offset.op === op.constant ? Math.min(Number(offset.data) + 4, this.bytes) : this.bytes;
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
      const bytes = Math.min(this.reach.get(bank)!, this.cx.host.profile.uniformBufferBytes);
      buffer = new UniformBuffer(this.cx, `c${bank}`, { kind: "bank", bank }, bytes);
      this.buffers.set(bank, buffer);
    }
    return b.select(withLiteral(b, op.ult, offset, this.bytes), loadElement(b, buffer, offset, U32), b.u32(0));
  }
}
