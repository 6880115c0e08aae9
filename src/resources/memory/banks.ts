/** Constant banks, each a uniform buffer. */
import type { Builder } from "../../ir/builder.js";
import type { Inst } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import { U32 } from "../../ir/types.js";
import { times } from "../../support/lists.js";
import { oneOf, type ResourceContext, withLiteral } from "../context.js";
import { rangeOf } from "../trace/ranges.js";
import { StorageBuffer, UniformBuffer } from "./bound-memory.js";
import { loadElement, type Memory } from "./memory.js";

interface Bank {
  /** How far into it the code can read. */
  reach: number;
  /** Only an index leads to it, and perhaps none ever does. */
  optional: boolean;
  memory?: Memory;
}

export class Banks {
  private readonly banks = new Map<number, Bank>();
  /** By load: the banks that it may read, in order. */
  private readonly choices = new Map<Inst, number[]>();
  private readonly bytes: number;

  constructor(
    private readonly cx: ResourceContext,
    accesses: readonly Inst[],
  ) {
    this.bytes = cx.rules.banks?.bytes ?? 0;
    for (const inst of accesses) {
      if (inst.op !== op.bankLoad) continue;
      const [number, offset] = inst.args as [Inst, Inst];
      const isFixed = number.op === op.constant;
      const choices = isFixed ? [Number(number.data)] : this.banksFor(number);
      if (!isFixed) this.choices.set(inst, choices);
      for (const index of choices) {
        const bank = this.banks.get(index) ?? { reach: 0, optional: true };
        bank.reach = Math.max(bank.reach, offset.op === op.constant ? Number(offset.data) + 4 : this.bytes);
        bank.optional &&= !isFixed;
        this.banks.set(index, bank);
      }
    }
  }

  /** A bank that does not exist reads as zeros. */
  load(b: Builder, inst: Inst): Inst {
    const [number, offset] = inst.args as [Inst, Inst];
    const choices = this.choices.get(inst);
    if (!choices) return this.loadFrom(b, Number(number.data), offset);
    if (choices.length === 0) return b.u32(0);
    const first = choices[0]!;
    const count = choices.at(-1)! - first + 1;
    const [word] = oneOf(b, withLiteral(b, op.isub, number, first), count + 1, (index) => [
      choices.includes(first + index) ? this.loadFrom(b, first + index, offset) : b.u32(0),
    ]);
    return word!;
  }

  private banksFor(number: Inst): number[] {
    const { rules, stage, state } = this.cx;
    const [least, most] = rangeOf(number);
    const exists = (bank: number) => bank < rules.banks!.count(stage) || state.readConstantBank?.(bank, 0, 4);
    return times(rules.banks!.most, (bank) => bank).filter((bank) => bank >= least && bank <= most && exists(bank));
  }

  private loadFrom(b: Builder, number: number, offset: Inst): Inst {
    const bank = this.banks.get(number)!;
    bank.memory ??= this.bind(number, bank);
    const at = bank.memory.forgiving ? offset : withLiteral(b, op.bitAnd, offset, this.bytes - 1);
    return b.select(withLiteral(b, op.ult, offset, this.bytes), loadElement(b, bank.memory, at, U32), b.u32(0));
  }

  /** One that the host's uniform buffers cannot hold is a storage buffer. */
  private bind(bank: number, { reach, optional }: Bank): Memory {
    const { cx } = this;
    const source = { kind: "bank", bank, ...(optional && { optional }) } as const;
    const bytes = Math.min(reach, this.bytes);
    if (bytes <= cx.host.profile.uniformBufferBytes) return new UniformBuffer(cx, `c${bank}`, source, bytes);
    return new StorageBuffer(cx, `c${bank}`, source, { written: false, aliased: false });
  }
}
