/**
 * Leaves only what the printer can say: one entry point, one chain from each variable, and no whole block as a value.
 *
 *   p = chain v, 0;  q = chain p, i      →      q = chain v, 0, i
 */
import type { Builder } from "../../ir/builder.js";
import type { Func } from "../../ir/func.js";
import type { Block, Inst } from "../../ir/inst.js";
import { initializedOutputs } from "../../ir/interface.js";
import { annotation, type Module } from "../../ir/module.js";
import type { Op } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import { isChain, isOfCoherentImage, pathOf, storageOf } from "../../ir/pointers.js";
import { rewrite } from "../../ir/rewrite.js";
import { mapParts, partCount, pointeeOf, scalarOf } from "../../ir/types.js";
import { calleesFirst } from "../../opt/call-graph.js";
import { inlineCalls } from "../../opt/inline.js";
import { removeDeadCode } from "../../opt/simplify/dead-code.js";
import { Decoration, ExecutionModel, ImageOperands, MemoryAccess, StorageClass } from "../../spirv-binary/enums.js";
import { nameOf } from "../../spirv-binary/grammar.js";
import { badUsage } from "../../support/errors.js";
import { expandComposite } from "../legalize/composites.js";
import { normalize } from "../legalize/entry-points.js";
import { atStart } from "../legalize/values.js";
import { has, isBlock } from "./blocks.js";
import { holdsBuiltIns } from "./built-ins.js";
import { glslOp, notInGlsl } from "./ops.js";

const EXPANDED = new Set<Op>([
  op.insert,
  op.insertDynamic,
  op.copyLogical,
  op.iaddCarry,
  op.isubBorrow,
  op.umulExtended,
  op.smulExtended,
  op.modf,
]);

/** Before structuring, for SPIR-V input. */
export function keepOneEntryPoint(module: Module): void {
  const [entry, ...others] = module.entryPoints;
  if (!entry) throw notInGlsl("modules without an entry point");
  if (others.length > 0) {
    const advice = `Choose one with --entry: ${module.entryPoints.map(({ name }) => name).join(", ")}.`;
    throw badUsage(`GLSL has one entry point, and the module has ${others.length + 1}`, { advice });
  }
  if (entry.model > ExecutionModel.GLCompute) throw notInGlsl(`${nameOf(ExecutionModel, entry.model)} stage`);
  entry.name = "main";
  module.functions = calleesFirst([entry.func]);
  if (module.functions.some((fn) => fn.blocks.length === 0)) throw notInGlsl("functions that are linked in later");
  if (module.functions.every((fn) => fn.withOp(op.call).every(passesByCopy))) return;
  inlineCalls(module);
  module.functions = [entry.func];
}

/** GLSL copies a variable in and out, which only a variable that nothing else can reach does not notice. */
function passesByCopy({ args }: Inst): boolean {
  const variables = args.filter((arg) => storageOf(arg) === StorageClass.Function).map((arg) => pathOf(arg).root);
  const isPassable = (arg: Inst): boolean => {
    const type = arg.type.kind === "pointer" ? arg.type.pointee : arg.type;
    const storages: number[] = [
      -1,
      StorageClass.Function,
      StorageClass.PhysicalStorageBuffer,
      StorageClass.UniformConstant,
    ];
    const held = type.kind === "array" ? type.element : type;
    return (
      storages.includes(storageOf(arg)) && !(held.kind === "image" && held.sampled === 2) && arg.op !== op.sampledImage
    );
  };
  return new Set(variables).size === variables.length && args.every(isPassable);
}

/** After structuring. None of this adds a branch. */
export function prepare(module: Module): void {
  const entry = module.entryPoints[0]!;
  for (const output of initializedOutputs(entry))
    atStart(entry.func, (b) => b.store(output, b.fn.global(output.initializer!)));
  for (const fn of module.functions) {
    for (const step of [normalize, splitWholes, simpler]) rewrite(fn, (inst, b) => step(inst, unfolding(b)));
    markCoherent(fn);
    for (const block of fn.blocks) if (choosesNothing(block)) block.terminator!.args = [fn.true];
    removeDeadCode(fn);
  }
}

/** Guests branch round instructions that have no meaning for us, such as waits. */
function choosesNothing({ terminator, successors, merge, continueTarget }: Block): boolean {
  const isIdle = (arm: Block): boolean =>
    arm === merge ||
    (arm.insts.length === 0 && !arm.merge && arm.successors.length === 1 && arm.successors[0] === merge);
  return terminator!.op === op.branch && !continueTarget && merge?.phis.length === 0 && successors.every(isIdle);
}

function unfolding(b: Builder): Builder {
  b.floatFlags = 0;
  return b;
}

/** A block, and an array of built-ins for each vertex, are no values. An array of integers may have another sign. */
function isWhole(pointer: Inst): boolean {
  const type = pointeeOf(pointer);
  const { global } = pathOf(pointer);
  if (type.kind !== "array") return isBlock(type);
  return isBlock(type.element) || (global !== undefined && holdsBuiltIns(global));
}

function splitWholes(inst: Inst, b: Builder): Inst | null | undefined {
  if ((inst.op !== op.load && inst.op !== op.store) || !isWhole(inst.args[0]!)) return undefined;
  const load = (pointer: Inst): Inst =>
    isWhole(pointer)
      ? b.construct(
          pointeeOf(pointer),
          mapParts(pointeeOf(pointer), (index) => load(b.accessChain(pointer, b.u32(index)))),
        )
      : b.load(pointer);
  const store = (pointer: Inst, value: Inst): void => {
    if (!isWhole(pointer)) b.store(pointer, value);
    else mapParts(value.type, (index) => store(b.accessChain(pointer, b.u32(index)), b.extract(value, index)));
  };
  if (inst.op === op.load) return load(inst.args[0]!);
  store(inst.args[0]!, inst.args[1]!);
  return null;
}

function simpler(inst: Inst, b: Builder): Inst | undefined {
  const [first, second] = inst.args as [Inst, Inst];
  if (inst.op === op.accessChain) {
    if (isChain(first)) {
      inst.args = [...first.args, ...inst.args.slice(1)];
      inst.flags |= first.flags;
    }
    return inst.args.length === 1 ? inst.args[0] : undefined;
  }
  if (inst.op !== op.swizzle) return EXPANDED.has(inst.op) ? expandComposite(inst, b) : undefined;
  const count = partCount(first.type);
  const indexes = op.swizzle
    .of(inst)
    .map((index) => (index >= count + partCount(second.type) ? 0 : first === second ? index % count : index));
  if (indexes.every((index) => index < count)) return b.emit(glslOp.pick, inst.type, [first], indexes);
  if (indexes.every((index) => index >= count))
    return b.emit(
      glslOp.pick,
      inst.type,
      [second],
      indexes.map((index) => index - count),
    );
  const component = (index: number): Inst =>
    b.emit(op.extract, scalarOf(inst.type), [index < count ? first : second], [index < count ? index : index - count]);
  return b.construct(inst.type, indexes.map(component));
}

/** In the Vulkan memory model each access says that it is shared, and in GLSL its variable does. */
function markCoherent(fn: Func): void {
  fn.forEachInst((inst) => {
    const flags = Array.isArray(inst.data) ? (inst.data[0] as number) : 0;
    const isTexel = (inst.op === op.imageRead || inst.op === op.imageWrite) && inst.args[0]!.op === op.load;
    const isShared = isTexel
      ? flags & (ImageOperands.NonPrivateTexel | ImageOperands.VolatileTexel) && !isOfCoherentImage(inst)
      : (inst.op === op.load || inst.op === op.store) &&
        flags & (MemoryAccess.NonPrivatePointer | MemoryAccess.Volatile);
    const global = isShared ? pathOf(isTexel ? inst.args[0]!.args[0]! : inst.args[0]!).global : undefined;
    if (!global || !has(global, Decoration.Binding)) return;
    const isVolatile = flags & (isTexel ? ImageOperands.VolatileTexel : MemoryAccess.Volatile);
    const kind = isVolatile ? Decoration.Volatile : Decoration.Coherent;
    if (!has(global, kind)) global.decorations.push(annotation(kind));
  });
}
