import type { Builder } from "../../../ir/builder.js";
import type { Inst, Variable } from "../../../ir/inst.js";
import { op } from "../../../ir/ops/index.js";
import { U32 } from "../../../ir/types.js";
import { Operand } from "../isa/operands.js";

/**
 * The VGPRs, by operand number, and the stack slots that follow them.
 *
 * While EXEC stays the same, a register's new value is simply handed to its readers, who run in the same lanes.
 * It is merged with the old value once: when EXEC changes, when the block ends, or when another lane reads it.
 */
export class VectorRegisters {
  private readonly b: Builder;
  private readonly active: () => Inst;
  private readonly variables = new Map<number, Variable>();
  private readonly spills = new Map<number, Variable>();
  /** Values that hold in every lane. */
  private readonly whole = new Map<number, Inst>();
  /** Newer values, which hold in the active lanes. */
  private readonly fresh = new Map<number, Inst>();
  private readonly written = new Set<number>();
  private readonly spilled = new Map<Variable, Inst>();

  constructor(b: Builder, active: () => Inst) {
    this.b = b;
    this.active = active;
  }

  /** A value that is right in the active lanes. */
  read(register: number): Inst {
    return this.fresh.get(register) ?? this.before(register);
  }

  /** Writes the active lanes. */
  write(register: number, value: Inst): void {
    this.fresh.set(register, value);
  }

  /** A value that is right in every lane. */
  readAllLanes(register: number): Inst {
    const fresh = this.fresh.get(register);
    if (fresh !== undefined) {
      this.writeAllLanes(register, this.b.emit(op.masked, U32, [this.active(), fresh, this.before(register)]));
    }
    return this.before(register);
  }

  writeAllLanes(register: number, value: Inst): void {
    this.fresh.delete(register);
    this.whole.set(register, value);
    this.written.add(register);
  }

  /** Whether a register was given this very value under the current mask, and still has it. */
  holds(register: number, value: Inst): boolean {
    return this.fresh.get(register) === value;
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
    for (const register of this.fresh.keys()) this.readAllLanes(register);
  }

  endBlock(): void {
    this.merge();
    for (const register of this.written) this.b.setVar(this.variable(register), this.whole.get(register)!);
    for (const [variable, value] of this.spilled) this.b.setVar(variable, value);
    this.whole.clear();
    this.written.clear();
    this.spilled.clear();
  }

  private before(register: number): Inst {
    let value = this.whole.get(register);
    if (value === undefined) {
      value = this.b.getVar(this.variable(register));
      this.whole.set(register, value);
    }
    return value;
  }

  private variable(register: number): Variable {
    let variable = this.variables.get(register);
    if (variable === undefined) {
      variable = this.b.fn.addVariable(U32, `v${register - Operand.firstVgpr}`, true);
      this.variables.set(register, variable);
    }
    return variable;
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
