/** Keeps values right while edges move, by sending them through variables. `constructSsa` renames those again. */
import { Dominators } from "../../analysis/dominators.js";
import type { Loop } from "../../analysis/loops.js";
import type { Func } from "../../ir/func.js";
import type { Block, Inst, Variable } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import { rematerializeHandles } from "../../structure/ir/handles.js";
import { writeOf } from "../../structure/ir/phi-variables.js";
import { demoteUndominated } from "../../structure/ir/undominated.js";
import { getOrMake } from "../../support/maps.js";
import { reloadDescriptors } from "./descriptors.js";

/** After edges have moved, sends through variables the values that no longer dominate their uses. */
export function mendValues(fn: Func): void {
  for (const block of fn.blocks) demotePhis(fn, block);
  const dominators = new Dominators(fn.blocks);
  reloadDescriptors(fn, dominators);
  rematerializeHandles(fn, dominators);
  demoteUndominated(fn, dominators, false);
}

/** Each phi gets a variable of its own, so that they stay parallel copies. */
export function demotePhis(fn: Func, block: Block): void {
  for (const phi of block.phis) {
    const variable = fn.addVariable(phi.type, "phi");
    for (const [edge, from] of block.predecessors.entries())
      from.insts.push(writeOf(fn, from, variable, phi.args[edge]!));
    fn.changeOp(phi, op.getVar);
    phi.args = [];
    phi.data = variable;
  }
  block.insts = block.phis.splice(0).concat(block.insts);
}

/**
 * A variable that only some paths through a loop write looks as if it lived from one turn to the next, and would hold a
 * register all the way round. One that is used only inside the loop does not, so each turn starts by forgetting it.
 */
export function clearEachTurn(
  fn: Func,
  loopOf: ReadonlyMap<Block, Loop | null>,
  gates: ReadonlyMap<Block, Block>,
): void {
  const homes = new Map<Variable, Loop | null>();
  for (const block of fn.blocks) {
    const loop = loopOf.get(block) ?? null;
    for (const inst of block.insts) {
      if (inst.op !== op.getVar && inst.op !== op.setVar) continue;
      const variable = op.getVar.of(inst);
      const home = homes.get(variable);
      homes.set(variable, home === undefined ? loop : aroundBoth(home, loop));
    }
  }
  for (const [variable, home] of homes) {
    let loop = home;
    while (loop !== null && !gates.has(loop.header)) loop = loop.parent;
    const gate = loop && gates.get(loop.header)!;
    gate?.insts.push(writeOf(fn, gate, variable, fn.undef(variable.type)));
  }
}

/**
 * Gives variables whose lives do not overlap one variable, since each would otherwise get a phi at every join. No thread
 * goes from a block to one of an earlier time. A variable that is used in a block with no time stays by itself.
 */
export function shareVariables(fn: Func, times: ReadonlyMap<Block, number>): void {
  const lives = new Map<Variable, { first: number; last: number; accesses: Inst[] }>();
  fn.forEachInst((inst) => {
    if (inst.op !== op.getVar && inst.op !== op.setVar) return;
    const life = getOrMake(lives, op.getVar.of(inst), () => ({ first: Infinity, last: -Infinity, accesses: [] }));
    life.first = Math.min(life.first, times.get(inst.block!) ?? -Infinity);
    life.last = Math.max(life.last, times.get(inst.block!) ?? Infinity);
    life.accesses.push(inst);
  });
  const busyUntil = new Map<Variable, number>();
  for (const [own, { first, last, accesses }] of [...lives].sort(([, a], [, b]) => a.first - b.first || 0)) {
    const [shared] = [...busyUntil].find(([{ type }, until]) => type === own.type && until < first) ?? [own];
    busyUntil.set(shared, last);
    for (const access of accesses) access.data = shared;
  }
}

/** The innermost loop that holds two others. */
function aroundBoth(first: Loop | null, second: Loop | null): Loop | null {
  let [a, b] = [first, second];
  while (a !== b && a !== null && b !== null) {
    if (a.depth > b.depth) a = a.parent;
    else b = b.parent;
  }
  return a === b ? a : null;
}
