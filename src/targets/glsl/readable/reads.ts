/**
 * Makes one value of each thing that never changes, so that later passes see its components together.
 *
 *   load in0.x;  load in0.y      →      v = load in0;  v.x;  v.y
 *   load c3.data[1].z            →      field c3 + 24
 */
import { possibleBits } from "../../../ir/identities/integer.js";
import { hasBits } from "../../../ir/identities/rule.js";
import type { Inst } from "../../../ir/inst.js";
import { type Placed, partOf } from "../../../ir/layout.js";
import { annotation, annotationValue, type Global } from "../../../ir/module.js";
import type { Op } from "../../../ir/op.js";
import { op } from "../../../ir/ops/index.js";
import { pathOf, storageOf } from "../../../ir/pointers.js";
import {
  memberType,
  partCount,
  pointeeOf,
  pointerType,
  scalarOf,
  type Type,
  U32,
  vectorType,
} from "../../../ir/types.js";
import { arrayBlock } from "../../../resources/bindings.js";
import { Decoration, StorageClass } from "../../../spirv-binary/enums.js";
import { times } from "../../../support/lists.js";
import { getOrMake, groupBy } from "../../../support/maps.js";
import { has, isBlock } from "../blocks.js";
import { isConstantMemory } from "../folding-style.js";
import { glslOp } from "../ops.js";
import type { GlslStage } from "../stage.js";
import { argsOf, Graph } from "./graph.js";

/** The same for all the variables on one binding. */
export function slotOf(global: Global): string | Global {
  const binding = annotationValue(global.decorations, Decoration.Binding);
  return binding === undefined ? global : `${annotationValue(global.decorations, Decoration.DescriptorSet)} ${binding}`;
}

export function gatherReads(stage: GlslStage): void {
  const { module, fn, host } = stage.c;
  const blocks = groupBy(
    module.globals.filter((global) => global.kind === "variable" && isBlock(pointeeOf(global))),
    slotOf,
  );
  for (const views of blocks.values()) if (views.every(isNeverWritten)) for (const view of views) promiseConstant(view);
  const graph = new Graph(stage);
  const loads = fn
    .withOp(op.load)
    .filter((load) => isConstantMemory(load.args[0]!) && storageOf(load.args[0]!) !== StorageClass.UniformConstant);
  const words = new Map<string | Global, Map<number, Inst>>();
  for (const [slot, reads] of groupBy(loads, (load) => slotOf(pathOf(load.args[0]!).global!))) {
    const [block] = blocks.get(slot) ?? [];
    const offsets = reads.map((load) => (block ? fixedOffset(load) : undefined));
    // What an index reads stays in an array, which is then a second block on the binding.
    const mayHaveFields = host.profile.features.aliasedBindings || !offsets.includes(undefined);
    const rows = host.profile.features.aliasedBindings ? rowReads(graph, reads) : new Map<Inst, () => Inst>();
    for (const [index, load] of reads.entries()) {
      const start = mayHaveFields ? offsets[index] : undefined;
      if (start === undefined) {
        graph.replace(load, rows.get(load)?.() ?? wholeVector(graph, load));
        continue;
      }
      const word = (offset: number): Inst =>
        getOrMake(
          getOrMake(words, slot, () => new Map()),
          offset,
          () => graph.make(fn.blocks[0]!, glslOp.field, U32, [], { block, offset }),
        );
      const parts = times(partCount(load.type) || 1, (at) => word(start + 4 * at));
      graph.replace(load, parts.length === 1 ? parts[0]! : graph.make(load.block!, op.construct, load.type, parts));
    }
  }
  graph.forEach((inst) => {
    if (inst.op !== op.extract || inst.args[0]!.type.kind !== "vector") return;
    graph.replace(inst, graph.component(argsOf(inst)[0]!, op.extract.of(inst)[0]!));
  });
  graph.finish();
}

function isNeverWritten(view: Global): boolean {
  const block = pointeeOf(view);
  const isReadOnly = block.kind === "struct" && block.members.every((member) => has(member, Decoration.NonWritable));
  return isReadOnly && !has(view, Decoration.Aliased);
}

function promiseConstant(view: Global): void {
  view.decorations = [...view.decorations, annotation(Decoration.Restrict), annotation(Decoration.NonWritable)];
}

function fixedOffset(load: Inst): number | undefined {
  const { global, indexes } = pathOf(load.args[0]!);
  if (scalarOf(load.type) !== U32 || indexes.some((index) => index.op !== op.constant)) return undefined;
  let [placed, offset]: [Placed, number] = [{ type: pointeeOf(global!) }, 0];
  for (const index of indexes) {
    const part = partOf(placed, Number(index.data));
    [placed, offset] = [part, offset + part.offset];
  }
  return offset < 2 ** 24 ? offset : undefined;
}

/** For the loads of three or four words of one aligned row: their parts of one load, through another view. */
function rowReads(graph: Graph, loads: readonly Inst[]): Map<Inst, () => Inst> {
  const { fn } = graph;
  const words = loads.flatMap((load) => {
    const { global, indexes } = pathOf(load.args[0]!);
    if (load.type !== U32 || indexes.length !== 2 || storageOf(global!) !== StorageClass.StorageBuffer) return [];
    const [index, word] = splitIndex(indexes[1]!);
    const isOfBytes = index.op === op.lshr && hasBits(index.args[1]!, 2);
    const [base, bytes] = isOfBytes ? splitIndex(index.args[0]!) : [index, word];
    const shift = isOfBytes ? 4 : 2;
    const lane = isOfBytes ? ((bytes & 15) >> 2) + word : word & 3;
    return lane < 4 && trailingZeros(base) >= shift
      ? [{ load, global: global!, base, shift, offset: (bytes >>> shift) << shift, lane }]
      : [];
  });
  const views = new Map<number, Global>();
  const reads = new Map<Inst, () => Inst>();
  for (const group of groupBy(words, ({ load, base, shift, offset }) =>
    [load.block!.id, base.id, shift, offset].join(),
  ).values()) {
    if (group.length < 3) continue;
    const [{ load: first, global, base, shift, offset }] = group as [(typeof group)[0]];
    const type = vectorType(U32, Math.max(3, ...group.map(({ lane }) => lane + 1)));
    const make = (opcode: Op, result: Type, ...args: Inst[]): Inst => graph.make(first.block!, opcode, result, args);
    const word = (value: number): Inst => fn.constant(U32, value >>> 0);
    const whole = (): Inst => {
      const view = getOrMake(views, type.count, () =>
        graph.stage.c.module.addVariable(
          StorageClass.StorageBuffer,
          arrayBlock(type, 16, null),
          global.name,
          global.decorations,
        ),
      );
      const index = make(op.lshr, U32, offset === 0 ? base : make(op.iadd, U32, base, word(offset)), word(shift));
      return make(
        op.load,
        type,
        make(op.accessChain, pointerType(StorageClass.StorageBuffer, type), fn.global(view), word(0), index),
      );
    };
    for (const { load, lane } of group) reads.set(load, () => graph.select(whole(), [lane]));
  }
  return reads;
}

/** How many of its lowest bits are surely 0. */
function trailingZeros(value: Inst, depth = 3): number {
  const bits = possibleBits(value);
  const known = bits === 0 ? 32 : 31 - Math.clz32(bits & -bits);
  if (depth === 0 || (value.op !== op.imul && value.op !== op.iadd)) return known;
  const [a, b] = argsOf(value).map((arg) => trailingZeros(arg, depth - 1)) as [number, number];
  return Math.max(known, value.op === op.imul ? a + b : Math.min(a, b));
}

export function splitIndex(index: Inst): [base: Inst, offset: number] {
  const [base, offset] = argsOf(index);
  return index.op === op.iadd && offset!.op === op.constant ? [base!, Number(offset!.data)] : [index, 0];
}

function wholeVector(graph: Graph, load: Inst): Inst {
  argsOf(load.args[0]!);
  const { root, indexes } = pathOf(load.args[0]!);
  const typeAt = (path: readonly Inst[]): Type =>
    path.reduce((type, index) => memberType(type, Number(index.data) || 0)!, pointeeOf(root));
  const isComponent = indexes.at(-1)?.op === op.constant && typeAt(indexes.slice(0, -1)).kind === "vector";
  const path = isComponent ? indexes.slice(0, -1) : indexes;
  const block = path.every((index) => index.op === op.constant) ? graph.fn.blocks[0]! : load.block!;
  const type = typeAt(path);
  const pointer =
    path.length === 0 ? root : graph.make(block, op.accessChain, pointerType(storageOf(root), type), [root, ...path]);
  const whole = graph.make(block, op.load, type, [pointer]);
  return isComponent ? graph.select(whole, [Number(indexes.at(-1)!.data)]) : whole;
}
