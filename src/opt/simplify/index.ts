/** Folding, value numbering, dead-code removal and the tidying of the graph, until they find nothing more. */
import { orderBlocks } from "../../ir/cfg.js";
import type { Func } from "../../ir/func.js";
import { overBudget } from "../../support/budgets.js";
import { removeDeadCode } from "./dead-code.js";
import { tidyGraph } from "./graph.js";
import { narrowArithmetic } from "./narrow.js";
import { numberValues } from "./values.js";

/** Leaves the blocks in reverse postorder. */
export function simplify(fn: Func): void {
  if (fn.blocks.length === 0) return;
  orderBlocks(fn);
  for (let round = 1; !overBudget("simplifyRounds", round); round++) {
    const lateFolds = numberValues(fn);
    removeDeadCode(fn);
    const narrowed = round === 1 && narrowArithmetic(fn);
    if (!tidyGraph(fn) && !lateFolds && !narrowed) break;
  }
}
