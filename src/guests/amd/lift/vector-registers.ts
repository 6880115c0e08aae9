import type { Builder } from "../../../ir/builder.js";
import type { Inst, Variable } from "../../../ir/inst.js";
import { op } from "../../../ir/ops/index.js";
import { U32 } from "../../../ir/types.js";
import { truncate } from "../../../support/lists.js";
import { Operand } from "../isa/operands.js";
import type { RegisterArray } from "./register-array.js";

/** Stack slots make the tables grow past this. */
const TABLE_SIZE = 256;

/**
 * The VGPRs, by operand number, and the stack slots that follow them.
 *
 * While EXEC stays the same, a register's new value is simply handed to its readers, who run in the same lanes.
 * It is merged with the old value once: when EXEC changes, when the block ends, or when another lane reads it.
 */
export class VectorRegisters {
  private readonly variables: (Variable | undefined)[] = new Array(TABLE_SIZE);
  private readonly spills = new Map<number, Variable>();
  /** Values that hold in every lane. */
  private readonly whole: (Inst | undefined)[] = new Array(TABLE_SIZE);
  /** Newer values, which hold in the active lanes. */
  private readonly fresh: (Inst | undefined)[] = new Array(TABLE_SIZE);
  /** The registers that got a value in each of those tables. */
  private readonly withWhole: number[] = [];
  private readonly withFresh: number[] = [];
  private readonly spilled = new Map<Variable, Inst>();

  constructor(
    private readonly b: Builder,
    private readonly active: () => Inst,
    /** Its registers are written through to memory, and have only `fresh` values here. */
    readonly array: RegisterArray | null,
  ) {}

  /** A value that is right in the active lanes. */
  read(register: number): Inst {
    const fresh = this.fresh[register - Operand.firstVgpr];
    if (fresh !== undefined) return fresh;
    return this.array?.has(register)
      ? this.setFresh(register, this.array.load(this.active(), register))
      : this.before(register);
  }

  /** Writes the active lanes. */
  write(register: number, value: Inst): void {
    if (this.array?.has(register)) this.array.store(this.active(), register, value);
    this.setFresh(register, value);
  }

  /** Writes the active lanes of one of the array's registers. */
  writeIndexed(base: number, index: Inst, value: Inst): void {
    this.array!.store(this.active(), base, value, index);
    this.fresh.fill(undefined, base - Operand.firstVgpr, this.array!.end - Operand.firstVgpr);
  }

  /** A value that is right in every lane. */
  readAllLanes(register: number): Inst {
    if (this.array?.has(register)) return this.array.load(this.b.bool(true), register);
    const fresh = this.fresh[register - Operand.firstVgpr];
    if (fresh !== undefined) {
      this.writeAllLanes(register, this.b.emit(op.masked, U32, [this.active(), fresh, this.before(register)]));
    }
    return this.before(register);
  }

  /** Writes the lanes where a condition holds, whatever EXEC is. */
  writeWhere(register: number, condition: Inst, value: Inst): void {
    this.writeAllLanes(register, this.b.emit(op.masked, U32, [condition, value, this.readAllLanes(register)]));
  }

  /** For a register's first value. The lanes pass knows every later change by its `masked`. */
  writeAllLanes(register: number, value: Inst): void {
    this.fresh[register - Operand.firstVgpr] = undefined;
    if (this.array?.has(register)) this.array.store(this.b.bool(true), register, value);
    else this.setWhole(register, value);
  }

  /** Whether a register was given this very value under the current mask, and still has it. */
  holds(register: number, value: Inst): boolean {
    return this.fresh[register - Operand.firstVgpr] === value;
  }

  /** The scalar that `v_writelane` last put in a lane. Flow recovery knows where that is still the lane's value. */
  readSpill(register: number, lane: number): Inst {
    const variable = this.spill(register, lane);
    return this.spilled.get(variable) ?? this.b.getVar(variable);
  }

  writeSpill(register: number, lane: number, value: Inst): void {
    this.spilled.set(this.spill(register, lane), value);
  }

  /** Must come before EXEC changes. */
  merge(): void {
    for (const register of this.withFresh) {
      if (this.array?.has(register)) this.fresh[register - Operand.firstVgpr] = undefined;
      else this.readAllLanes(register);
    }
    truncate(this.withFresh, 0);
  }

  endBlock(): void {
    this.merge();
    for (const register of this.withWhole) {
      const value = this.whole[register - Operand.firstVgpr]!;
      const variable = this.variable(register);
      if (value.op !== op.getVar || value.data !== variable) this.b.setVar(variable, value);
      this.whole[register - Operand.firstVgpr] = undefined;
    }
    truncate(this.withWhole, 0);
    if (this.spilled.size === 0) return;
    for (const [variable, value] of this.spilled) this.b.setVar(variable, value);
    this.spilled.clear();
  }

  private before(register: number): Inst {
    return this.whole[register - Operand.firstVgpr] ?? this.setWhole(register, this.b.getVar(this.variable(register)));
  }

  private setFresh(register: number, value: Inst): Inst {
    if (this.fresh[register - Operand.firstVgpr] === undefined) this.withFresh.push(register);
    this.fresh[register - Operand.firstVgpr] = value;
    return value;
  }

  private setWhole(register: number, value: Inst): Inst {
    if (this.whole[register - Operand.firstVgpr] === undefined) this.withWhole.push(register);
    this.whole[register - Operand.firstVgpr] = value;
    return value;
  }

  private variable(register: number): Variable {
    const index = register - Operand.firstVgpr;
    this.variables[index] ??= this.b.fn.addVariable(U32, `v${index}`, true);
    return this.variables[index];
  }

  private spill(register: number, lane: number): Variable {
    let variable = this.spills.get(register * 64 + lane);
    if (variable === undefined) {
      variable = this.b.fn.addVariable(U32, `v${register - Operand.firstVgpr}_lane${lane}`);
      this.spills.set(register * 64 + lane, variable);
    }
    return variable;
  }
}
