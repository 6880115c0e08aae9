/** The three ways from a graph to a statement tree. */
import { badUsage } from "../support/errors.js";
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

export function checkedStructurizer(name: string): Structurizer {
  if (Object.hasOwn(STRUCTURIZERS, name)) return name as Structurizer;
  throw badUsage(`there is no structurizer "${name}"`, { advice: "Use auto, goto or dispatch." });
}
