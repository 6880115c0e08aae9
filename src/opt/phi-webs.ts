/**
 * Removes phis that hand one value round among themselves, which none of them shows alone.
 *
 *   loop { a = phi(x, b);  if (c) …;  b = phi(a, x) }   →   x
 *
 * Each phi is taken to be nothing until an operand says otherwise (Simpson's optimistic numbering, 1996).
 */
import { shapeOf } from "../analysis/shape.js";
import type { Func } from "../ir/func.js";
import type { Inst } from "../ir/inst.js";
import { op } from "../ir/ops/index.js";
import { overBudget } from "../support/budgets.js";

/** Leaves the uses for the caller to resolve. */
export function foldPhiWebs(fn: Func): void {
  const { dominators, loops } = shapeOf(fn);
  if (loops.all.length === 0) return;
  const phis = fn.blocks.flatMap((block) => block.phis);
  const values = new Array<Inst | undefined>(fn.idBound);
  const onlyValue = (phi: Inst): Inst | undefined => {
    let only: Inst | undefined;
    for (const arg of phi.args) {
      const value = arg.op === op.phi ? values[arg.id] : arg.op === op.undef ? undefined : arg;
      only ??= value;
      if (value !== undefined && value !== only) return phi;
    }
    const home = only?.block ?? null;
    return home === null || (home !== phi.block && dominators.dominates(home.id, phi.block!.id)) ? only : phi;
  };
  for (let round = 1, changed = true; changed; round++) {
    if (overBudget("phiWebRounds", round)) return;
    changed = false;
    for (const phi of phis) {
      const value = values[phi.id] === phi ? phi : onlyValue(phi);
      changed ||= value !== values[phi.id];
      values[phi.id] = value;
    }
  }
  for (const phi of phis) if (values[phi.id] !== phi) phi.forward = values[phi.id] ?? fn.undef(phi.type);
  for (const block of fn.blocks) block.phis = block.phis.filter(({ forward }) => forward === null);
}
