/**
 * Turns phis into variables, so that edges may move.
 *
 *   a: jump c    b: jump c    c: x = phi(p, q)   →   a: v = p; jump c    b: v = q; jump c    c: x = v
 *
 * Only one edge is being taken at a time, so phis of different blocks can share a variable, and they do. With one
 * variable each, every guard would get a phi for every join that some jump past it might be heading for: that is
 * quadratic in a tangled graph, and costs registers in any.
 */
import type { Func } from "../../ir/func.js";
import { type Block, type Inst, NO_OFFSET, type Variable } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import { type Type, VOID } from "../../ir/types.js";
import { intTable } from "../../support/tables.js";

export function writeOf(fn: Func, block: Block, variable: Variable, value: Inst): Inst {
  const write = fn.createWith(op.setVar, VOID, [value], variable, NO_OFFSET);
  write.block = block;
  return write;
}

/**
 * Returns each block's former phis, which now are reads. With `clears`, a variable becomes undefined once it is read,
 * so that no stale value stays live on the paths that guards add.
 */
export function phisToVariables(fn: Func, clears: boolean): Map<Block, Inst[]> {
  let chooser: VariableChooser | undefined;
  const readsOf = new Map<Block, Inst[]>();
  for (const block of fn.blocks) {
    const { phis } = block;
    if (phis.length === 0) continue;
    chooser ??= new VariableChooser(fn);
    const variables = chooser.assign(block);
    phis.forEach((phi, index) => {
      fn.changeOp(phi, op.getVar);
      phi.args = [];
      phi.data = variables[index];
    });
    const cleared = clears ? variables.map((variable) => writeOf(fn, block, variable, fn.undef(variable.type))) : [];
    block.insts = phis.concat(cleared, block.insts);
    block.phis = [];
    readsOf.set(block, phis);
  }
  return readsOf;
}

class VariableChooser {
  private readonly pools = new Map<Type, Variable[]>();
  /** By value id: one more than the id of the variable that last held it. Keeping to that saves moves. */
  private readonly holders: Int32Array;
  /** By block id: what a block with several successors has written for some of them. */
  private readonly written: (Map<Variable, Inst> | undefined)[];
  /** By variable id: the last block that had a phi in it. */
  private readonly takenBy: (Block | undefined)[] = [];

  constructor(private readonly fn: Func) {
    this.holders = intTable(fn.idBound);
    this.written = new Array(fn.blocks.length);
  }

  /** Picks a variable for each phi of the block, and writes it in the predecessors. */
  assign(block: Block): Variable[] {
    const preferred = block.phis.map((phi) => {
      for (const value of phi.args) {
        const holder = this.holders[value.id] ? this.fn.variables[this.holders[value.id]! - 1] : undefined;
        if (holder && this.fits(holder, phi)) return this.take(holder, phi);
      }
      return undefined;
    });
    if (!preferred.includes(undefined)) return preferred as Variable[];
    const tried = new Map<Type, number>();
    return block.phis.map((phi, index) => preferred[index] ?? this.take(this.firstThatFits(phi, tried), phi));
  }

  /** `tried` counts the variables of each type that the block's earlier phis have been past. */
  private firstThatFits(phi: Inst, tried: Map<Type, number>): Variable {
    const pool = this.pools.get(phi.type) ?? [];
    this.pools.set(phi.type, pool);
    let index = tried.get(phi.type) ?? 0;
    while (index < pool.length && !this.fits(pool[index]!, phi)) index++;
    if (index === pool.length) pool.push(this.fn.addVariable(phi.type, "phi"));
    tried.set(phi.type, index + 1);
    return pool[index]!;
  }

  private fits(variable: Variable, { block, args }: Inst): boolean {
    if (this.takenBy[variable.id] === block) return false;
    for (let index = 0; index < args.length; index++) {
      if ((this.written[block!.predecessors[index]!.id]?.get(variable) ?? args[index]) !== args[index]) return false;
    }
    return true;
  }

  private take(variable: Variable, phi: Inst): Variable {
    this.takenBy[variable.id] = phi.block!;
    this.holders[phi.id] = variable.id + 1;
    phi.block!.predecessors.forEach((from, index) => {
      const value = phi.args[index]!;
      if (value.block !== null) this.holders[value.id] = variable.id + 1;
      if (this.written[from.id]?.has(variable)) return;
      if (from.successors.length > 1) this.written[from.id] = (this.written[from.id] ?? new Map()).set(variable, value);
      from.insts.push(writeOf(this.fn, from, variable, value));
    });
    return variable;
  }
}
