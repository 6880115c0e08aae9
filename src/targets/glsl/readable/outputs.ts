/**
 * Writes each output once, as a vector.
 *
 *   out0 = vec4(0, 0, 0, 1);  out0.x = a;  out0.y = b;      →      out0 = vec4(a, b, 0, 1);
 */
import type { Block, Inst } from "../../../ir/inst.js";
import { op } from "../../../ir/ops/index.js";
import { pathOf, storageOf } from "../../../ir/pointers.js";
import { memberType, partCount, pointeeOf, pointerType, scalarOf, type Type, vectorType } from "../../../ir/types.js";
import { StorageClass } from "../../../spirv-binary/enums.js";
import { times } from "../../../support/lists.js";
import { getOrMake, groupBy } from "../../../support/maps.js";
import { literalParts } from "../operands.js";
import { glslOp } from "../ops.js";
import type { GlslStage } from "../stage.js";
import { Graph } from "./graph.js";

/** A store to a vector or to one of its components. */
interface Write {
  store: Inst;
  /** The variable, and the indexes that lead to the vector. */
  path: Inst[];
  type: Type;
  component?: number;
}

const touchesOutput = (inst: Inst): boolean =>
  inst.op !== op.accessChain && inst.args.some((arg) => storageOf(arg) === StorageClass.Output);
const showsOutputs = (inst: Inst): boolean =>
  [op.emitVertex, op.controlBarrier, op.memoryBarrier, op.opaque].some((row) => row === inst.op);

function writeOf(store: Inst): Write | undefined {
  if (store.op !== op.store || !touchesOutput(store)) return undefined;
  const { root, indexes } = pathOf(store.args[0]!);
  const whole = pointeeOf(store.args[0]!).kind === "vector";
  const path = whole ? indexes : indexes.slice(0, -1);
  const type = path.reduce((outer, index) => memberType(outer, Number(index.data) || 0)!, pointeeOf(root));
  if (type.kind !== "vector" || (!whole && indexes.at(-1)!.op !== op.constant)) return undefined;
  return { store, path: [root, ...path], type, component: whole ? undefined : Number(indexes.at(-1)!.data) };
}

export function mergeOutputs(stage: GlslStage): void {
  const graph = new Graph(stage);
  const { fn } = graph;
  postponeDefaults(fn.blocks);
  for (const block of fn.blocks) {
    const open = new Map<Inst, Write[]>();
    const dropped = new Set<Inst>();
    const close = (root?: Inst): void => {
      for (const [variable, writes] of open)
        if ((root ?? variable) === variable && open.delete(variable)) merge(graph, writes, dropped);
    };
    for (const inst of [...block.insts]) {
      const write = writeOf(inst);
      if (!write && (touchesOutput(inst) || showsOutputs(inst))) close();
      if (!write) continue;
      const [root] = write.path as [Inst];
      if (open.get(root)?.[0]?.path.some((index, at) => index !== write.path[at])) close(root);
      getOrMake(open, root, () => []).push(write);
    }
    close();
    block.insts = block.insts.filter((inst) => !dropped.has(inst));
  }
  graph.finish();
}

/** A constant that an output gets at the start can wait for the one block that writes it again, if every path ends there. */
function postponeDefaults(blocks: readonly Block[]): void {
  const [exit, ...others] = blocks.filter(({ terminator }) => terminator!.op === op.return);
  const all = blocks.flatMap(({ insts }) => insts);
  if (!exit || others.length > 0 || exit === blocks[0] || all.some(showsOutputs)) return;
  for (const [first, ...rest] of groupBy(all.filter(touchesOutput), (inst) => pathOf(inst.args[0]!).root).values()) {
    const isDefault =
      first!.op === op.store &&
      first!.block === blocks[0] &&
      first!.args[0]!.op === op.global &&
      literalParts(first!.args[1]!);
    if (!isDefault || rest.some(({ block }) => block !== exit)) continue;
    blocks[0]!.insts.splice(blocks[0]!.insts.indexOf(first!), 1);
    exit.insts.unshift(first!);
    first!.block = exit;
  }
}

/** The last store writes it all. */
function merge(graph: Graph, writes: readonly Write[], dropped: Set<Inst>): void {
  if (writes.length < 2) return;
  const { store: last, path, type } = writes.at(-1)!;
  const block = last.block!;
  const lanes: Inst[] = [];
  for (const { store, component } of writes) {
    const value = store.args[1]!;
    if (component !== undefined) lanes[component] = value;
    else lanes.splice(0, 4, ...times(partCount(type), (index) => graph.component(value, index)));
    if (store !== last) dropped.add(store);
  }
  graph.stage.standsFor.set(
    last,
    writes.map(({ store }) => store),
  );
  const components = [...lanes.keys()].filter((index) => index in lanes);
  if (components.length === 1) return;
  const pointer =
    path.length === 1 ? path[0]! : graph.make(block, op.accessChain, pointerType(StorageClass.Output, type), path);
  graph.setArgs(last, [
    pointer,
    graph.make(
      block,
      op.construct,
      vectorType(scalarOf(type), components.length),
      components.map((index) => lanes[index]!),
    ),
  ]);
  if (components.length === partCount(type)) return;
  graph.fn.changeOp(last, glslOp.storePicked);
  last.data = components;
}
