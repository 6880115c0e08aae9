/** The VGPRs that M0 indexes, kept in private memory where a select over each of them would cost too much. */
import type { Builder } from "../../../ir/builder.js";
import { guestLoad, guestStore } from "../../../ir/guest.js";
import type { Inst } from "../../../ir/inst.js";
import type { MemoryAccess } from "../../../ir/ops/guest-memory.js";
import { op } from "../../../ir/ops/index.js";
import { BUDGETS } from "../../../support/budgets.js";
import { bits, Instruction } from "../isa/instruction.js";
import { isVgpr, vgpr } from "../isa/operands.js";
import { indexesVgprs, writtenRegisters } from "../isa/writes.js";
import type { Program } from "./program.js";

/** No shorter array leaves the registers, since hosts keep an indexed one in slow memory. */
const LEAST_LENGTH = 33;
/** A pixel shader's barycentrics lie below this. */
const PIXEL_INPUTS = 24;

/** One past the wave's last VGPR: by PGM_RSRC1, or later where the code names more. */
export function endOfVgprs({ state, instructions }: Program): number {
  let count = state.rsrc1 === undefined ? 256 : (bits(state.rsrc1, 0, 6) + 1) * (256 / state.waveSize);
  for (const inst of instructions) {
    if (inst.name.includes("rel")) continue;
    for (const range of writtenRegisters(inst, state.waveSize))
      count = Math.max(count, range.first + range.count - vgpr(0));
  }
  return vgpr(Math.min(count, 256));
}

/** The registers from which an instruction counts. */
function basesOf({ name, src0, dst }: Instruction): number[] {
  const indexed = /^v_movrel([sd]+)_/.exec(name)?.[1] ?? "sd";
  return [...(indexed.includes("s") ? [src0] : []), ...(indexed.includes("d") ? [dst] : [])].filter(isVgpr);
}

export class RegisterArray {
  private readonly access: MemoryAccess;

  /** From the operand `first` up to `end`. */
  private constructor(
    private readonly b: Builder,
    readonly first: number,
    readonly end: number,
  ) {
    this.access = { bytes: 4, array: { name: "registers", bytes: 4 * (end - first) } };
  }

  /** Null where selects will do, or where passes must see what the registers hold. `limit` is the first that cannot move. */
  static of(b: Builder, program: Program, limit: number): RegisterArray | null {
    if (!program.indexesRegisters) return null;
    const steps = program.nodes.flatMap((node) => node.steps).filter((step) => step instanceof Instruction);
    const bases = steps.filter(({ opcode }) => indexesVgprs(opcode)).flatMap(basesOf);
    const first = bases.reduce((least, base) => Math.min(least, base), Infinity);
    const end = endOfVgprs(program);
    const selects = bases.reduce((sum, base) => sum + Math.max(end - base, 0), 0);
    if (end - first < LEAST_LENGTH || end > limit || selects <= BUDGETS.registerSelects) return null;
    const isTraced = ({ name, dst }: Instruction): boolean => dst >= first && /^v_(interp|writelane)/.test(name);
    const holdsInputs = program.state.stage === "fragment" && first < vgpr(PIXEL_INPUTS);
    return holdsInputs || steps.some(isTraced) ? null : new RegisterArray(b, first, end);
  }

  has(register: number): boolean {
    return register >= this.first && register < this.end;
  }

  /** Past the end, it gives 0. */
  load(predicate: Inst, register: number, index = this.b.u32(0)): Inst {
    return guestLoad(
      this.b,
      { space: "scratch", predicate, address: [this.offsetOf(register, index)] },
      this.access,
    )[0]!;
  }

  /** Past the end, it is dropped. */
  store(predicate: Inst, register: number, value: Inst, index = this.b.u32(0)): void {
    guestStore(this.b, { space: "scratch", predicate, address: [this.offsetOf(register, index)] }, this.access, [
      value,
    ]);
  }

  private offsetOf(register: number, index: Inst): Inst {
    const { b } = this;
    const within = b.op(op.umin, index, b.u32(this.end - register));
    return b.op(op.shl, b.op(op.iadd, within, b.u32(register - this.first)), b.u32(2));
  }
}
