/** The structurizers as a library of their own, for a caller's graph. No SPIR-V is involved. */
import { badInput, badUsage } from "../support/errors.js";
import { dotOfGraph, dotOfStatements } from "./dot.js";
import { blockName, dumpStatements } from "./dump.js";
import { type FlowBlock, type FlowGraph, SPIRV_DIALECT } from "./graph.js";
import { checkedStructurizer, STRUCTURIZERS, type Structurizer } from "./index.js";
import type { Statement } from "./tree.js";

/** For each block, its successors or a fuller description. The graph starts at block 0. */
export type GraphInput = readonly (readonly number[] | FlowBlock)[];

export interface StructurizeOptions {
  /** `auto` by default. The other options concern it alone. */
  structurizer?: Structurizer;
  /** Selections nested deeper than this are flattened, hinted or not. By default 60, and 1000 where hinted. */
  maxDepth?: number;
  /** Whether a case may run on into the next. By default it may. */
  fallThrough?: boolean;
  /** Whether a `break` inside a switch may leave the loop around the switch. By default it may. */
  breakThroughSwitch?: boolean;
}

export interface StructurizeResult {
  body: Statement[];
  /** Conditional branches that the graph did not have. */
  guards: number;
}

/** Turns any control-flow graph into a statement tree that runs the same blocks in the same order. */
export function structurize(graph: GraphInput, options: StructurizeOptions = {}): StructurizeResult {
  const structurizer = checkedStructurizer(options.structurizer ?? "auto");
  const { maxDepth } = options;
  if (maxDepth !== undefined && !(maxDepth >= 1)) throw badUsage(`maxDepth is ${maxDepth}, and must be at least 1`);
  return STRUCTURIZERS[structurizer](checkedGraph(graph), {
    maxDepth: maxDepth ?? SPIRV_DIALECT.maxDepth,
    maxHintedDepth: maxDepth ?? SPIRV_DIALECT.maxHintedDepth,
    fallThrough: options.fallThrough ?? true,
    breakThroughSwitch: options.breakThroughSwitch ?? true,
  });
}

/** A statement tree as C-like text. `names` is by block number. */
export function dumpTree(body: readonly Statement[], names: readonly string[] = []): string {
  return dumpStatements(body, namer(names));
}

/** A graph in Graphviz's DOT language. */
export function graphToDot(graph: GraphInput, names: readonly string[] = []): string {
  return dotOfGraph(checkedGraph(graph), namer(names));
}

/** The flow of a statement tree in Graphviz's DOT language. */
export function treeToDot(body: readonly Statement[], names: readonly string[] = []): string {
  return dotOfStatements(body, namer(names));
}

function namer(names: readonly string[]): (block: number) => string {
  return (block) => names[block] ?? blockName(block);
}

function checkedGraph(input: GraphInput): FlowGraph {
  if (!Array.isArray(input) || input.length === 0) throw badInput("a graph is a list of at least one block");
  return Array.from(input, (given: GraphInput[number], index) => {
    const block = (Array.isArray(given) ? { successors: given } : given) as FlowBlock | undefined;
    if (!Array.isArray(block?.successors)) throw badInput(`block ${index} has no list of successors`);
    const hints = [block.merge, block.continueTarget].filter((hint) => hint !== undefined);
    for (const target of [...block.successors, ...hints]) {
      if (Number.isInteger(target) && target >= 0 && target < input.length) continue;
      throw badInput(`block ${index} names block ${target}, but the blocks are numbered 0 to ${input.length - 1}`);
    }
    return block;
  });
}
