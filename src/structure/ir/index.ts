/**
 * Gives a function structured control flow, as SPIR-V defines it.
 *
 *   a: branch c, b, d          a: branch c, b, d   merge d
 *   b: jump d             →    b: jump d
 *   d: ...                     d: ...
 *
 * A structurizer turns the bare graph into a statement tree, and the blocks are laid out again from that. Phis become
 * variables meanwhile, and so do values that the new paths get around. Afterwards the blocks are in the order of the
 * tree, and `merge` and `continueTarget`, which were hints, are facts.
 */
import { orderBlocks } from "../../ir/cfg.js";
import type { Func } from "../../ir/func.js";
import type { Module } from "../../ir/module.js";
import { op } from "../../ir/ops/index.js";
import { type Dialect, type FlowGraph, SPIRV_DIALECT } from "../graph.js";
import { STRUCTURIZERS, type Structurizer } from "../index.js";
import { structureKeepingLanes } from "./baselines.js";
import { Convergence } from "./convergence.js";
import { layOut } from "./layout.js";
import { phisToVariables } from "./phi-variables.js";
import { shareSlots } from "./slots.js";
import { restoreSsa } from "./values.js";

interface StructureOptions {
  structurizer?: Structurizer;
  dialect?: Dialect;
}

/** Returns the number of guards: conditional branches that were added. */
export function structureModule(module: Module, options: StructureOptions = {}): number {
  const convergence = new Convergence(module.functions);
  return module.functions.reduce((guards, fn) => guards + structureFunction(fn, options, convergence), 0);
}

export function structureFunction(
  fn: Func,
  options: StructureOptions = {},
  convergence = new Convergence([fn]),
): number {
  if (fn.blocks.length === 0) return 0;
  const { structurizer = "auto", dialect = SPIRV_DIALECT } = options;
  orderBlocks(fn);
  if (structurizer === "auto" && isStraight(fn)) return 0;
  const graph = flowGraphOf(fn, convergence);
  const { body, guards } =
    structurizer !== "auto" && graph.some((block) => block.convergent)
      ? structureKeepingLanes(fn, graph, { structurizer, dialect, convergence })
      : STRUCTURIZERS[structurizer](graph, dialect);
  const formerPhis = phisToVariables(fn, guards > 0);
  const slots = structurizer === "dispatch" ? shareSlots(fn) : undefined;
  restoreSsa(fn, layOut(fn, body), formerPhis, structurizer === "auto", slots);
  return guards;
}

/** Many small shaders are one block. */
function isStraight({ blocks, variables }: Func): boolean {
  return blocks.length === 1 && blocks[0]!.merge === null && variables.length === 0;
}

export function flowGraphOf(fn: Func, convergence: Convergence): FlowGraph {
  return fn.blocks.map((block) => ({
    successors: block.successors.map((successor) => successor.id),
    multiway: block.terminator!.op === op.switch,
    merge: block.merge?.id,
    continueTarget: block.continueTarget?.id,
    convergent: convergence.firstIn(block) !== undefined,
    weight: block.phis.length + block.insts.length,
  }));
}
