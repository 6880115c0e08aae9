/** The three ways from a graph to a statement tree. */
import { structureAutomatically } from "./auto/index.js";
import { structureByDispatch } from "./dispatch.js";
import { structureByGotoElimination } from "./goto/index.js";
import type { Dialect, FlowGraph } from "./graph.js";
import type { Structured } from "./tree.js";

export type Structurizer = "auto" | "goto" | "dispatch";

export const STRUCTURIZERS: Record<Structurizer, (graph: FlowGraph, dialect: Dialect) => Structured> = {
  auto: structureAutomatically,
  goto: structureByGotoElimination,
  dispatch: structureByDispatch,
};
