/**
 * Turns control-flow graphs into programs whose result is a hash of the path taken. They have phis, two of which swap,
 * and each block uses a value and a pointer from its dominator, so that structuring has something to get wrong.
 */
import { Dominators, type GraphNode } from "../../../src/analysis/dominators.js";
import { Builder } from "../../../src/ir/builder.js";
import { Func } from "../../../src/ir/func.js";
import type { Inst } from "../../../src/ir/inst.js";
import { annotation, Module } from "../../../src/ir/module.js";
import { op } from "../../../src/ir/ops/index.js";
import { arrayType, structType, U32, VOID, vectorType } from "../../../src/ir/types.js";
import { constructSsa } from "../../../src/opt/ssa.js";
import { BuiltIn, Decoration, ExecutionMode, ExecutionModel, StorageClass } from "../../../src/spirv-binary/enums.js";
import { type FlowGraph, isMultiway, reachableBlocks } from "../../../src/structure/graph.js";
import { emitSpirv } from "../../../src/targets/spirv/emit.js";

const LANES = 16;
const CELLS = 4;
const MAX_STEPS = 200;
const [MULTIPLIER, INCREMENT] = [1664525, 1013904223];

function dominatorsOf(graph: FlowGraph): Int32Array {
  const nodes = graph.map((_, id) => ({ id, successors: [] as GraphNode[], predecessors: [] as GraphNode[] }));
  for (const node of nodes) {
    node.successors = graph[node.id]!.successors.map((id) => nodes[id]!);
    for (const { id } of node.successors) nodes[id]!.predecessors.push(node);
  }
  return new Dominators(nodes).parent;
}

/** What the program returns, or undefined where it runs too long. */
function evaluate(graph: FlowGraph, dominators: Int32Array, seed: number): number | undefined {
  const cells = new Uint32Array(CELLS);
  const drawn: number[] = [];
  let [random, hash, first, second] = [seed, 0, 1, 2];
  for (let block = 0, step = 0; step < MAX_STEPS; step++) {
    random = (Math.imul(random, MULTIPLIER) + INCREMENT) >>> 0;
    drawn[block] = random >>> 16;
    const inherited = drawn[Math.max(dominators[block]!, 0)]!;
    cells[inherited % CELLS]! += hash;
    hash = (Math.imul(hash, 31) + block + inherited + first) >>> 0;
    if (block % 3 === 1) [first, second] = [second, first];
    const { successors } = graph[block]!;
    if (successors.length === 0) return (hash + cells[drawn[block]! % CELLS]!) >>> 0;
    block = successors[drawn[block]! % successors.length]!;
  }
  return undefined;
}

function buildFunction(graph: FlowGraph, dominators: Int32Array, module: Module): Func {
  const fn = new Func(null, U32);
  const b = new Builder(fn);
  const cells = module.addVariable(StorageClass.Private, arrayType(U32, CELLS), null);
  const blocks = graph.map(() => fn.addBlock());
  const [random, hash, first, second] = [fn.addParameter(U32), b.u32(0), b.u32(1), b.u32(2)].map((initial) => {
    const variable = fn.addVariable(U32, "state");
    b.setVar(variable, initial);
    return { get: () => b.getVar(variable), set: (value: Inst) => b.setVar(variable, value) };
  });
  for (let cell = 0; cell < CELLS; cell++) b.store(b.accessChain(cells, b.u32(cell)), b.u32(0));
  b.jump(blocks[0]!);

  const sum = (...terms: Inst[]): Inst => terms.reduce((total, term) => b.op(op.iadd, total, term));
  const drawn: Inst[] = [];
  const pointers: Inst[] = [];
  for (const id of reachableBlocks(graph)) {
    const { successors, merge, continueTarget } = graph[id]!;
    b.block = blocks[id]!;
    b.block.merge = blocks[merge ?? -1] ?? null;
    b.block.continueTarget = blocks[continueTarget ?? -1] ?? null;
    random!.set(sum(b.op(op.imul, random!.get(), b.u32(MULTIPLIER)), b.u32(INCREMENT)));
    drawn[id] = b.op(op.lshr, random!.get(), b.u32(16));
    pointers[id] = b.accessChain(cells, b.op(op.umod, drawn[id], b.u32(CELLS)));
    const dominator = Math.max(dominators[id]!, 0);
    b.store(pointers[dominator]!, sum(b.load(pointers[dominator]!), hash!.get()));
    hash!.set(sum(b.op(op.imul, hash!.get(), b.u32(31)), b.u32(id), drawn[dominator]!, first!.get()));
    if (id % 3 === 1) {
      const old = first!.get();
      first!.set(second!.get());
      second!.set(old);
    }
    if (successors.length === 0) {
      b.terminate(op.returnValue, [sum(hash!.get(), b.load(pointers[id]))]);
      continue;
    }
    const choice = b.op(op.umod, drawn[id], b.u32(successors.length));
    const targets = successors.map((successor) => blocks[successor]!);
    if (isMultiway(graph[id]!)) {
      const distinct = [...new Set(targets)];
      const values = successors.map((_, slot) => slot).slice(1);
      b.terminate(op.switch, [choice], distinct, {
        values,
        targets: values.map((slot) => distinct.indexOf(targets[slot]!)),
      });
    } else {
      b.branch(b.op(op.ieq, choice, b.u32(0)), targets[0]!, targets.at(-1)!);
    }
  }
  constructSsa(fn);
  return fn;
}

/** A compute shader that gives each function `LANES` words of binding 0, and replaces each but 0 by its result. */
export function wordShader(functions: (module: Module) => Func[]): Module {
  const module = new Module();
  const words = arrayType(U32, null, { decorations: [annotation(Decoration.ArrayStride, 4)] });
  const block = structType([{ type: words, name: null, decorations: [annotation(Decoration.Offset, 0)] }], {
    decorations: [annotation(Decoration.Block)],
  });
  const binding = [annotation(Decoration.DescriptorSet, 0), annotation(Decoration.Binding, 0)];
  const buffer = module.addVariable(StorageClass.StorageBuffer, block, null, binding);
  const builtIn = [annotation(Decoration.BuiltIn, BuiltIn.GlobalInvocationId)];
  const id = module.addVariable(StorageClass.Input, vectorType(U32, 3), null, builtIn);

  const main = new Func("main", VOID);
  const b = new Builder(main);
  const lane = b.extract(b.load(id), 0);
  module.functions = functions(module);
  module.functions.forEach((fn, index) => {
    const word = b.accessChain(buffer, b.u32(0), b.op(op.iadd, lane, b.u32(index * LANES)));
    const seed = b.load(word);
    b.ifThen(b.op(op.ine, seed, b.u32(0)), () => b.store(word, b.emit(op.call, U32, [seed], fn)));
  });
  b.terminate(op.return);
  module.functions.push(main);
  const modes = [annotation(ExecutionMode.LocalSize, LANES, 1, 1)];
  module.entryPoints.push({ name: "main", model: ExecutionModel.GLCompute, func: main, modes, interface: [] });
  return module;
}

/** One shader for all the graphs, with a seed for each lane of each, and the words that it must leave. */
export function graphShader(graphs: readonly FlowGraph[]): { module: Module; seeds: number[]; expected: number[] } {
  const dominators = graphs.map(dominatorsOf);
  const module = wordShader((into) => graphs.map((graph, index) => buildFunction(graph, dominators[index]!, into)));
  const results = graphs.flatMap((graph, index) =>
    Array.from({ length: LANES }, (_, lane) => evaluate(graph, dominators[index]!, index * LANES + lane + 1)),
  );
  const seeds = results.map((result, index) => (result === undefined ? 0 : index + 1));
  return { module, seeds, expected: results.map((result) => result ?? 0) };
}

export function withMaximalReconvergence(module: Module): Uint32Array {
  module.extensions.add("SPV_KHR_maximal_reconvergence");
  module.entryPoints[0]!.modes.push(annotation(ExecutionMode.MaximallyReconvergesKHR));
  return emitSpirv(module).words;
}
