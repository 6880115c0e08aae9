/** The three ways from a graph to a statement tree. */
import { structureAutomatically } from "./auto/index.js";
import { structureByDispatch } from "./dispatch.js";
import type { Dialect, FlowGraph } from "./graph.js";
import type { Structured } from "./tree.js";

export type Structurizer = "auto" | "dispatch";

export const STRUCTURIZERS: Record<Structurizer, (graph: FlowGraph, dialect: Dialect) => Structured> = {
  auto: structureAutomatically,
  dispatch: structureByDispatch,
};
