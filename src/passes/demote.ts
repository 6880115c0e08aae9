/** Turns SSA values back into variables, for passes that reshape the graph. `constructSsa` then renames them again. */
import { Dominators } from "../analysis/dominators.js";
import type { Func } from "../ir/func.js";
import type { Block, Inst, Variable } from "../ir/inst.js";
import { op } from "../ir/ops/index.js";
import { VOID } from "../ir/types.js";

function read(fn: Func, block: Block, variable: Variable): Inst {
  const inst = fn.create(op.getVar, variable.type, [], variable);
  inst.block = block;
  return inst;
}

function write(fn: Func, block: Block, variable: Variable, value: Inst): Inst {
  const inst = fn.create(op.setVar, VOID, [value], variable);
  inst.block = block;
  return inst;
}

/**
 * Replaces the phis of a block, so that its incoming edges may be moved. Each phi gets a variable of its own, written
 * at the end of each predecessor and read at the head of the block, so they stay parallel copies.
 */
export function demotePhis(fn: Func, block: Block): void {
  for (const phi of block.phis) {
    const variable = fn.addVariable(phi.type, "phi");
    for (const [index, from] of block.predecessors.entries())
      from.insts.push(write(fn, from, variable, phi.args[index]!));
    phi.op = op.getVar;
    phi.args = [];
    phi.data = variable;
  }
  block.insts = block.phis.concat(block.insts);
  block.phis = [];
}

/** Sends through a variable each value that is used where it no longer dominates. */
export function demoteUndominated(fn: Func): void {
  const dominators = new Dominators(fn.blocks);
  const variables = new Map<Inst, Variable>();
  const mend = (user: Inst, index: number, block: Block): void => {
    const value = user.args[index]!;
    if (value.block === null || dominators.dominates(value.block.id, block.id)) return;
    const variable = variables.get(value) ?? fn.addVariable(value.type, "value");
    variables.set(value, variable);
    user.args[index] = read(fn, block, variable);
    reads[block.id]!.push(user.args[index]);
  };
  const reads = fn.blocks.map((): Inst[] => []);
  fn.forEachInst((user) => {
    const block = user.block!;
    for (let i = 0; i < user.args.length; i++) mend(user, i, user.op === op.phi ? block.predecessors[i]! : block);
  });
  for (const block of fn.blocks) {
    if (reads[block.id]!.length > 0) block.insts = reads[block.id]!.concat(block.insts);
  }
  for (const [value, variable] of variables) value.block!.insts.push(write(fn, value.block!, variable, value));
}
