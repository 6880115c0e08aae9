/** Makes a function SSA again once it is laid out. */

import { shapeOf } from "../../analysis/shape.js";
import type { Func } from "../../ir/func.js";
import { type Block, type Inst, resolve, resolveArgs, type Variable } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import { renameVariables } from "../../opt/ssa.js";
import { rematerializeHandles } from "./handles.js";
import type { LaidOutLoop, Layout } from "./layout.js";
import { writeOf } from "./phi-variables.js";
import { demoteUndominated } from "./undominated.js";

/**
 * `formerPhis` holds the reads that each original block's phis have become. `keepsLoops` says that the layout has a
 * loop only where the graph had a cycle, and starts a new turn only on that cycle's own entries.
 */
export function restoreSsa(
  fn: Func,
  layout: Layout,
  formerPhis: ReadonlyMap<Block, Inst[]>,
  keepsLoops: boolean,
  slots?: ReadonlyMap<Inst, Variable>,
): void {
  if (layout.addsPaths) {
    const dominators = shapeOf(fn).dominators;
    clearAtLoopHeaders(fn, layout, formerPhis);
    rematerializeHandles(fn, dominators);
    demoteUndominated(fn, dominators, keepsLoops, slots);
  }
  if (fn.variables.length === 0) return;
  renameVariables(fn);
  dropTrivialPhis(fn);
  fn.resolveAll();
  for (const phis of formerPhis.values()) phis.forEach(passOnDecorations);
}

/**
 * A variable that is written on only some paths through a loop looks as if it lived from one turn to the next, and
 * would take a register all through the loop. It does not, unless it feeds a phi of the loop's own header.
 */
function clearAtLoopHeaders(fn: Func, { loopOf, ownVariables }: Layout, formerPhis: ReadonlyMap<Block, Inst[]>): void {
  const writtenIn = new Map<LaidOutLoop, Set<Variable>>();
  for (const block of fn.blocks) {
    if (!loopOf[block.id]) continue;
    for (const inst of block.insts) {
      if (inst.op !== op.setVar || ownVariables.has(op.setVar.of(inst))) continue;
      const variable = op.setVar.of(inst);
      for (let loop = loopOf[block.id]; loop && !writtenIn.get(loop)?.has(variable); loop = loop.parent) {
        writtenIn.set(loop, (writtenIn.get(loop) ?? new Set<Variable>()).add(variable));
      }
    }
  }
  for (const [{ header, original }, variables] of writtenIn) {
    // Values do live through the header of a loop that the structurizer made up.
    if (!original) continue;
    for (const read of formerPhis.get(original) ?? []) variables.delete(op.getVar.of(read));
    const clears = [...variables].map((variable) => writeOf(fn, header, variable, fn.undef(variable.type)));
    header.insts = clears.concat(header.insts);
  }
}

/** Two arms that hand on the same value each wrote it, and so got a phi that they do not need. */
export function removeTrivialPhis(fn: Func): void {
  if (dropTrivialPhis(fn)) fn.resolveAll();
}

function dropTrivialPhis(fn: Func): boolean {
  let removed = false;
  for (const block of fn.blocks) {
    if (block.phis.length === 0) continue;
    block.phis = block.phis.filter((phi) => {
      resolveArgs(phi);
      const first = phi.args[0]!;
      if (phi.args.some((value) => value !== first && value !== phi)) return true;
      phi.forward = first;
      removed = true;
      return false;
    });
  }
  return removed;
}

function passOnDecorations(former: Inst): void {
  const phi = resolve(former);
  if (phi.op !== op.phi) return;
  phi.flags |= former.flags;
  phi.decorated ??= former.decorated;
  phi.offset = former.offset;
}
