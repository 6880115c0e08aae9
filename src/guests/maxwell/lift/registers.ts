/**
 * A thread's registers, predicates and condition flags. Within a block their values are forwarded directly, which
 * lets idioms see their operands; only the last write reaches a variable.
 */
import type { Builder } from "../../../ir/builder.js";
import type { Inst, Variable } from "../../../ir/inst.js";
import { op } from "../../../ir/ops/index.js";
import { BOOL, F32, U32 } from "../../../ir/types.js";
import { times } from "../../../support/lists.js";
import { byteTable } from "../../../support/tables.js";
import { PT, RZ } from "../isa/instruction.js";

const FIRST_PREDICATE = RZ + 1;
const FIRST_FLAG = FIRST_PREDICATE + PT + 1;

/** The condition flags, in the order of their bits in P2R and R2P. The last is the overflow flag where IADD3 set it. */
export const Flag = { Zero: 0, Sign: 1, Carry: 2, Overflow: 3, FirstCarry: 4 } as const;
export type Flag = (typeof Flag)[keyof typeof Flag];

const SLOTS = FIRST_FLAG + Object.keys(Flag).length;

function nameOf(slot: number): string {
  if (slot < FIRST_PREDICATE) return `R${slot}`;
  return slot < FIRST_FLAG ? `P${slot - FIRST_PREDICATE}` : `CC.${"ZSCOF"[slot - FIRST_FLAG]}`;
}

const NAMES = times(SLOTS, nameOf);

export class Registers {
  /** Registers whose last write, in the order of lifting, nothing has read. */
  readonly unread = byteTable(RZ);
  private readonly variables: (Variable | undefined)[] = new Array(SLOTS);
  private readonly values: (Inst | undefined)[] = new Array(SLOTS);
  private readonly changed = byteTable(SLOTS);
  private readonly touched: number[] = [];
  private touchedCount = 0;
  private condition: Inst | undefined;
  private inverted = false;

  constructor(private readonly b: Builder) {}

  /** Until the next call, writes take effect only where this predicate holds. */
  runUnder(predicate: number, inverted: boolean): void {
    this.condition = undefined;
    if (predicate === PT && !inverted) return;
    const value = this.predicate(predicate);
    this.inverted = inverted !== (value.op === op.not);
    this.condition = value.op === op.not ? value.args[0]! : value;
  }

  /** Whether the current instruction runs. */
  get guard(): Inst {
    if (!this.condition) return this.b.bool(true);
    return this.inverted ? this.b.not(this.condition) : this.condition;
  }

  word(register: number): Inst {
    if (register >= RZ) return this.b.u32(0);
    this.unread[register] = 0;
    return this.read(register);
  }

  /** The same as an f32. A float that was just written is handed on without a cast to a word and back. */
  float(register: number): Inst {
    const held = register < RZ ? this.values[register] : undefined;
    if (held?.type !== F32) return this.b.bitcast(F32, this.word(register));
    this.unread[register] = 0;
    return held;
  }

  /** What the register holds, for the lifter's own use: the guest does not read it. */
  peek(register: number): Inst {
    return register >= RZ ? this.b.u32(0) : this.read(register);
  }

  setWord(register: number, value: Inst): void {
    if (register >= RZ) return;
    this.unread[register] = 1;
    this.write(register, value.type === F32 && !this.condition ? value : this.b.bitcast(U32, value));
  }

  predicate(index: number): Inst {
    return index === PT ? this.b.bool(true) : this.read(FIRST_PREDICATE + index);
  }

  setPredicate(index: number, value: Inst): void {
    if (index !== PT) this.write(FIRST_PREDICATE + index, value);
  }

  flag(flag: Flag): Inst {
    return this.read(FIRST_FLAG + flag);
  }

  setFlag(flag: Flag, value: Inst): void {
    this.write(FIRST_FLAG + flag, value);
  }

  /** Writes what has changed to the variables, and forgets every value. Ends each block. */
  flush(): void {
    for (let at = 0; at < this.touchedCount; at++) {
      const slot = this.touched[at]!;
      if (this.changed[slot]) this.b.setVar(this.variable(slot), this.current(slot));
      this.changed[slot] = 0;
      this.values[slot] = undefined;
    }
    this.touchedCount = 0;
  }

  private variable(slot: number): Variable {
    this.variables[slot] ??= this.b.fn.addVariable(slot < FIRST_PREDICATE ? U32 : BOOL, NAMES[slot]!);
    return this.variables[slot];
  }

  private current(slot: number): Inst {
    const known = this.values[slot];
    if (known && known.type !== F32) return known;
    const value = known ? this.b.bitcast(U32, known) : this.b.getVar(this.variable(slot));
    this.remember(slot, value);
    return value;
  }

  private remember(slot: number, value: Inst): void {
    if (!this.values[slot]) this.touched[this.touchedCount++] = slot;
    this.values[slot] = value;
  }

  /** Under a guard, what an earlier instruction wrote under the same guard is read without its select. */
  private read(slot: number): Inst {
    const value = this.current(slot);
    return value.op === op.select && value.args[0] === this.condition ? value.args[this.inverted ? 2 : 1]! : value;
  }

  private write(slot: number, value: Inst): void {
    const { b, condition } = this;
    if (!condition) this.remember(slot, value);
    else if (this.inverted) this.remember(slot, b.select(condition, this.current(slot), value));
    else this.remember(slot, b.select(condition, value, this.current(slot)));
    this.changed[slot] = 1;
  }
}
