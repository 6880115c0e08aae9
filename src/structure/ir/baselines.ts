/**
 * `goto` and `dispatch` on a function with convergent instructions. Neither brings lanes back together on purpose, so
 * each is used only as far as that does no harm, and refuses otherwise.
 */
import { Dominators } from "../../analysis/dominators.js";
import { Loops } from "../../analysis/loops.js";
import { Uniformity, variesInWave } from "../../analysis/uniformity.js";
import type { Func } from "../../ir/func.js";
import { type Block, type Inst, InstFlag, NO_OFFSET } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import { isReadOnly } from "../../ir/pointers.js";
import { unsupported } from "../../support/errors.js";
import { dispatchRegions } from "../dispatch-regions.js";
import type { Dialect, FlowGraph } from "../graph.js";
import { STRUCTURIZERS } from "../index.js";
import { LoopShape } from "../loop-shape.js";
import type { Structured } from "../tree.js";
import type { Convergence } from "./convergence.js";

export function structureKeepingLanes(
  fn: Func,
  graph: FlowGraph,
  options: { structurizer: "goto" | "dispatch"; dialect: Dialect; convergence: Convergence },
): Structured {
  const { structurizer, dialect, convergence } = options;
  const uniformity = branchUniformity(fn, graph);
  const parts = (block: Block): boolean => block.successors.length > 1 && !uniformity.isUniform(block.terminator!);
  const atRisk = reachedFrom(fn.blocks.filter(parts)).filter((block) => graph[block.id]!.convergent);
  if (atRisk.length === 0) return STRUCTURIZERS[structurizer](graph, dialect);

  // A hint can put a block that all lanes reach inside a loop that they leave in different turns.
  const rightShape = new LoopShape(STRUCTURIZERS.auto(graph, dialect).body);
  const allLanesRun = (block: Block): boolean =>
    uniformity.isUniformFlow(block) && uniformity.isUniformFlow(fn.blocks[rightShape.loopAround(block.id) ?? 0]!);
  const refuseUnless = (keepsLanes: (block: Block) => boolean): void => {
    const lost = atRisk.find((block) => !keepsLanes(block));
    if (lost) throw refusal(structurizer, convergence.firstIn(lost)!);
  };

  if (structurizer === "goto") {
    const result = STRUCTURIZERS.goto(graph, dialect);
    const shape = new LoopShape(result.body);
    const hasRightLoops = rightShape.agreementWith(shape);
    // Each back edge gets a loop of its own, and lanes on an inner one would run ahead of the rest.
    const gainsNoLoop = ({ id }: Block): boolean => shape.depthOf(id) === rightShape.depthOf(id);
    const { irreducible } = new Loops(fn.blocks, new Dominators(fn.blocks));
    refuseUnless((block) => hasRightLoops(block.id) || (!irreducible && allLanesRun(block) && gainsNoLoop(block)));
    return result;
  }
  refuseUnless(allLanesRun);
  const takenByAll = (from: Block, to: Block): boolean =>
    uniformity.isUniformFlow(from) && !parts(from) && (from.successors.length > 1 || to.predecessors.length > 1);
  const dispatched = fn.blocks.filter((to) => allLanesRun(to) && to.predecessors.some((from) => takenByAll(from, to)));
  return dispatchRegions(
    graph,
    dispatched.map(({ id }) => id),
    dialect,
  );
}

/** Which branches can part the lanes of a subgroup. */
function branchUniformity(fn: Func, graph: FlowGraph): Uniformity {
  const onlyEnds = ({ id, successors }: Block): boolean => successors.length === 0 && !graph[id]!.convergent;
  const agrees = (inst: Inst): boolean => {
    if (inst.op === op.subgroupBallot || inst.op === op.subgroupAny || inst.op === op.subgroupAll) return true;
    // Where some lanes just end, the others stay together.
    return (inst.flags & InstFlag.WholeWave) !== 0 || (inst.op === op.branch && inst.block!.successors.some(onlyEnds));
  };
  const mayDiffer = (inst: Inst): boolean => inst.op === op.load && !isReadOnly(inst.args[0]!);
  return new Uniformity(fn, (inst) => variesInWave(inst) || mayDiffer(inst), agrees);
}

function reachedFrom(blocks: readonly Block[]): Block[] {
  const reached = new Set(blocks.flatMap((block) => block.successors));
  for (const block of reached) {
    for (const successor of block.successors) reached.add(successor);
  }
  return [...reached];
}

function refusal(structurizer: string, inst: Inst): Error {
  return unsupported(`the ${structurizer} structurizer does not bring lanes back together for this ${inst.op.name}`, {
    offset: inst.offset === NO_OFFSET ? undefined : inst.offset,
    advice: "Use the auto structurizer.",
  });
}
