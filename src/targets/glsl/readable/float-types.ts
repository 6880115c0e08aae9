/**
 * Gives the type float to words that are only moved about and read as floats, and to the memory that holds them.
 * A word that any integer operation touches stays one, since a host may flush a float that looks like a denormal.
 *
 *   uintBitsToFloat(c ? words[i] : 0u)      →      c ? floats[i] : 0.0
 */
import type { Inst } from "../../../ir/inst.js";
import type { Global, Module } from "../../../ir/module.js";
import type { Op } from "../../../ir/op.js";
import { op } from "../../../ir/ops/index.js";
import { pathOf, storageOf } from "../../../ir/pointers.js";
import { F32, partCount, pointeeOf, pointerType, scalarOf, shapedLike, type Type, U32 } from "../../../ir/types.js";
import { StorageClass } from "../../../spirv-binary/enums.js";
import { getOrMake } from "../../../support/maps.js";
import { glslOp } from "../ops.js";
import type { GlslStage } from "../stage.js";
import { Classes } from "./classes.js";
import { argsOf, Graph } from "./graph.js";
import { slotOf } from "./reads.js";

const { Uniform, StorageBuffer, Workgroup, Private, PhysicalStorageBuffer } = StorageClass;
const MEMORIES: readonly number[] = [Uniform, StorageBuffer, Workgroup, Private, PhysicalStorageBuffer];

const SHUFFLES = new Set<Op>([
  ...[op.subgroupBroadcast, op.subgroupBroadcastFirst, op.subgroupShuffle, op.subgroupShuffleXor, op.subgroupShuffleUp],
  ...[op.subgroupShuffleDown, op.quadBroadcast, op.quadSwap],
]);

/** Whether an operand's bits go into the result as they are. */
export function isMoved({ op: row, args }: Inst, index: number): boolean {
  if (row === op.phi || row === op.construct || row === glslOp.splat) return true;
  if (row === op.extract || row === glslOp.pick) return args[0]!.type.kind === "vector";
  return row === op.select ? index > 0 : index === 1 && SHUFFLES.has(row);
}

const isWords = (type: Type): boolean => (type.kind === "int" || type.kind === "vector") && scalarOf(type) === U32;

function isCast({ op: row, type, args }: Inst): boolean {
  return (
    row === op.bitcast &&
    partCount(type) === partCount(args[0]!.type) &&
    [type, args[0]!.type].some((each) => scalarOf(each) === F32)
  );
}

function isTransfer({ op: row, args }: Inst): boolean {
  if ((row !== op.load && row !== op.store) || !MEMORIES.includes(storageOf(args[0]!))) return false;
  const { root, global } = pathOf(args[0]!);
  const held = pointeeOf(root);
  return global ? held.kind !== "struct" || held.members.length === 1 : args[0]!.op === op.toPointer;
}

export function typeFloats(stage: GlslStage): void {
  const { fn, module, host } = stage.c;
  const classes = new Classes();
  const isCarrier = (inst: Inst): boolean =>
    inst.op === op.store
      ? isTransfer(inst) && isWords(inst.args[1]!.type)
      : isWords(inst.type) &&
        (inst.op === glslOp.field || isTransfer(inst) || inst.args.some((_, index) => isMoved(inst, index)));
  // A binding can have a second variable of another type.
  const variableOf = (pointer: Inst): Global | undefined => {
    const { global } = pathOf(pointer);
    return global && (slotOf(global) === global || !host.profile.features.aliasedBindings) ? global : undefined;
  };
  const all = fn.allInsts();
  for (const inst of all) {
    const carries = isCarrier(inst);
    for (const [index, arg] of inst.args.entries()) {
      const variable = arg.type.kind === "pointer" && inst.op !== op.accessChain ? variableOf(arg) : undefined;
      if (variable && carries) classes.join(variable, inst);
      else if (variable) classes.vote(variable, -Infinity);
      if (!isWords(arg.type) || arg.block === null) continue;
      if (!carries || !(isMoved(inst, index) || inst.op === op.store)) classes.vote(arg, isCast(inst) ? 1 : -Infinity);
      else if (isCarrier(arg)) classes.join(inst, arg);
      else classes.vote(inst, isCast(arg) ? 1 : -Infinity);
    }
  }

  const changed = new Set(all.filter((inst) => isCarrier(inst) && classes.wins(inst)));
  const graph = new Graph(stage);
  const views = new Map<Global, Global>();
  const asFloats = (value: Inst): Inst => {
    if (changed.has(value)) return value;
    if (value.op === op.constant) return fn.constant(F32, op.constant.of(value));
    if (value.op === op.global)
      return fn.global(module.addConstant(floatsLike(value.type), op.global.of(value).value!));
    return value.op === op.bitcast
      ? value.args[0]!
      : value.op === op.undef
        ? fn.undef(floatsLike(value.type))
        : fn.zero(floatsLike(value.type));
  };
  const repointed = (pointer: Inst, user: Inst): Inst => {
    const { global, indexes } = pathOf(pointer);
    const type = pointerType(storageOf(pointer), floatsLike(pointeeOf(pointer)));
    if (!global) return graph.make(user.block!, op.toPointer, type, pointer.args);
    const view = fn.global(getOrMake(views, global, () => floatView(module, global)));
    return indexes.length === 0 ? view : graph.make(user.block!, op.accessChain, type, [view, ...indexes]);
  };
  for (const inst of changed) {
    const transfers = inst.op === op.load || inst.op === op.store;
    const args = inst.args.map((arg, index) => {
      if (transfers && index === 0) return repointed(arg, inst);
      return isMoved(inst, index) || (transfers && index === 1 && inst.op === op.store) ? asFloats(arg) : arg;
    });
    graph.setArgs(inst, args);
    inst.type = floatsLike(inst.type);
  }
  for (const cast of fn.withOp(op.bitcast)) if (argsOf(cast)[0]!.type === cast.type) graph.replace(cast, cast.args[0]!);
  graph.finish();
}

function floatsLike(type: Type): Type {
  if (type.kind === "array") return { ...type, element: floatsLike(type.element) };
  if (type.kind === "struct")
    return { ...type, members: type.members.map((member) => ({ ...member, type: floatsLike(member.type) })) };
  return isWords(type) ? shapedLike(type, F32) : type;
}

function floatView(module: Module, global: Global): Global {
  const type = floatsLike(pointeeOf(global));
  const view = module.addVariable(storageOf(global), type, global.name, global.decorations);
  module.globals.splice(module.globals.indexOf(global) + 1, 0, module.globals.pop()!);
  if (global.initializer) view.initializer = module.addConstant(type, global.initializer.value!);
  return view;
}
