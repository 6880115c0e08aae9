/** An entry point made ready to run: a register for each value, and for each block its steps, made on first use. */
import type { FloatModes } from "../ir/float-modes.js";
import type { Func } from "../ir/func.js";
import type { Block, Inst, Variable } from "../ir/inst.js";
import type { Global } from "../ir/module.js";
import { op } from "../ir/ops/index.js";
import { Scope } from "../spirv-binary/enums.js";
import { getOrMake } from "../support/maps.js";
import { BlockOrder } from "./block-order.js";
import type { Grid } from "./built-ins.js";
import type { Constants } from "./constants.js";
import type { Layouts } from "./layout.js";
import { stepFor } from "./steps/index.js";
import type { Step } from "./steps/step.js";
import type { Cell } from "./values.js";

/** An edge, with the registers that the target's phis are copied from and to. */
export interface Edge {
  readonly target: Block;
  /** See `BlockOrder`. */
  readonly place: number;
  readonly from: readonly number[];
  readonly to: readonly number[];
}

export interface BlockCode {
  /** Calls and barriers may have to wait, so they stay instructions, which the subgroup runs itself. */
  readonly steps: readonly (Step | Inst)[];
  readonly edges: readonly Edge[];
  /** See `BlockOrder`. */
  readonly place: number;
}

/** Shaders do not recurse, so one set of registers serves all the functions. */
export class Program {
  readonly subgroupSize: number;
  /** What an invocation's registers start as. */
  readonly initialRegisters: Cell[] = [];
  /** The registers that hold pointers to module-level variables. */
  readonly variables = new Map<Global, number>();
  private readonly slots = new Map<Inst | Variable, number>();
  private readonly orders = new Map<Func, BlockOrder>();
  private readonly code = new Map<Block, BlockCode>();

  constructor(
    entry: Func,
    readonly grid: Grid,
    readonly constants: Constants,
    readonly layouts: Layouts,
    readonly floatModes: FloatModes,
    /** The other side of each branch runs first. */
    private readonly flipped: boolean,
  ) {
    this.subgroupSize = grid.subgroupSize;
    const reached = new Set([entry]);
    for (const fn of reached) {
      for (const variable of fn.variables) this.addRegister(variable, constants.filled(variable.type, 0n));
      for (const parameter of fn.parameters) this.addRegister(parameter, 0);
      fn.forEachInst((inst) => {
        this.addRegister(inst, 0);
        if (inst.op === op.call) reached.add(op.call.of(inst));
        for (const arg of inst.args) if (arg.block === null && !this.slots.has(arg)) this.addLeaf(arg);
      });
    }
  }

  /** The register that holds a value. */
  slot(value: Inst | Variable): number {
    return this.slots.get(value)!;
  }

  codeOf(fn: Func, block: Block): BlockCode {
    return getOrMake(this.code, block, () => ({
      steps: block.insts.map((inst) => this.step(inst)),
      edges: block.successors.map((target) => this.edge(fn, block, target)),
      place: this.orderOf(fn).placeOf(block),
    }));
  }

  private orderOf(fn: Func): BlockOrder {
    return getOrMake(this.orders, fn, () => new BlockOrder(fn, this.flipped));
  }

  private addRegister(value: Inst | Variable, initial: Cell): number {
    this.slots.set(value, this.initialRegisters.length);
    return this.initialRegisters.push(initial) - 1;
  }

  private addLeaf(leaf: Inst): void {
    const global = leaf.op === op.global ? op.global.of(leaf) : null;
    if (global === null) {
      this.addRegister(leaf, leaf.op === op.constant ? op.constant.of(leaf) : this.constants.filled(leaf.type, 0n));
    } else if (global.kind !== "variable") {
      this.addRegister(leaf, this.constants.valueOf(global));
    } else {
      const slot = this.variables.get(global) ?? this.addRegister(leaf, 0);
      this.variables.set(global, slot);
      this.slots.set(leaf, slot);
    }
  }

  step(inst: Inst): Step | Inst {
    if (inst.op === op.controlBarrier) return inst.args[0]!.data === Scope.Subgroup ? () => {} : inst;
    if (inst.op === op.call || inst.op === op.waveBarrier) return inst;
    if (inst.op === op.getVar) return this.move(op.getVar.of(inst), inst);
    return inst.op === op.setVar ? this.move(inst.args[0]!, op.setVar.of(inst)) : stepFor(inst, this);
  }

  move(from: Inst | Variable, to: Inst | Variable): Step {
    const source = this.slot(from);
    const target = this.slot(to);
    return (lanes) => {
      for (const { registers } of lanes) registers[target] = registers[source]!;
    };
  }

  private edge(fn: Func, block: Block, target: Block): Edge {
    const index = target.predecessors.indexOf(block);
    return {
      target,
      place: this.orderOf(fn).placeAfter(block, target),
      from: target.phis.map((phi) => this.slot(phi.args[index]!)),
      to: target.phis.map((phi) => this.slot(phi)),
    };
  }
}
