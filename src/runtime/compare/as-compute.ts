/**
 * Makes a compute shader of a stage that comes before the rasteriser, so that its outputs can be read as they are.
 *
 *   main() { out0 = f(in0); }      →      main() { in0 = given[id]; original(); made[id] = out0; }
 */
import { Builder } from "../../ir/builder.js";
import { Func } from "../../ir/func.js";
import type { Inst } from "../../ir/inst.js";
import { usedVariables } from "../../ir/interface.js";
import { annotation, annotationValue, type Global, type Module } from "../../ir/module.js";
import { op } from "../../ir/ops/index.js";
import { storageOf } from "../../ir/pointers.js";
import { type PortScalar, portScalars } from "../../ir/ports.js";
import { rewrite } from "../../ir/rewrite.js";
import { pointeeOf, pointerType, type Type, U32, VOID, vectorType } from "../../ir/types.js";
import { arrayBlock } from "../../resources/bindings.js";
import {
  BuiltIn,
  Decoration,
  ExecutionMode,
  ExecutionModel,
  MemorySemantics,
  Scope,
  StorageClass,
} from "../../spirv-binary/enums.js";
import { unsupported } from "../../support/errors.js";

const { Input, Output, Private, Workgroup, StorageBuffer } = StorageClass;

/** The most vertices of a geometry shader that are kept. Later ones take the last place. */
export const EMITTED = 32;

/** What lies in each word of a run's inputs, and of a vertex's outputs. Both shaders must be given the same. */
export interface PortLayout {
  set: number;
  inputs: Map<string, PortScalar>;
  outputs: Map<string, PortScalar>;
}

const keyOf = ({ place, vertex }: PortScalar): string => (vertex === undefined ? place : `vertex ${vertex}, ${place}`);

/** It stands in the outputs for the strips that a geometry shader has ended. */
const STRIP: PortScalar = { place: "strip", path: [], type: U32 };

function portsOf(module: Module, storage: number): [Global, PortScalar[]][] {
  const { model } = module.entryPoints[0]!;
  const variables = usedVariables(module).filter((variable) => storageOf(variable) === storage);
  return variables.map((variable) => [variable, portScalars(variable, model)]);
}

export function portLayout(modules: readonly Module[], set: number): PortLayout {
  const [inputs, outputs] = [Input, Output].map((storage) => {
    const scalars = modules.flatMap((module) => portsOf(module, storage).flatMap(([, list]) => list));
    if (scalars.some(({ type }) => type.bits !== 32))
      throw unsupported("only inputs and outputs of 32 bits can be made up", { advice: "Compare with --job." });
    return new Map((storage === Output ? [...scalars, STRIP] : scalars).map((scalar) => [keyOf(scalar), scalar]));
  });
  return { set, inputs: inputs!, outputs: outputs! };
}

/** A workgroup is one run: a vertex, a primitive, or a patch with all its invocations. The module is structured. */
export function turnIntoCompute(module: Module, layout: PortLayout): void {
  const entry = module.entryPoints[0]!;
  const isPatch = entry.model === ExecutionModel.TessellationControl;
  const emits = entry.model === ExecutionModel.Geometry;
  const [inputs, outputs] = [portsOf(module, Input), portsOf(module, Output)];
  const moved = (storage: number): number =>
    storage === Output && isPatch ? Workgroup : storage === Input || storage === Output ? Private : storage;
  const retyped = (type: Type): Type =>
    type.kind === "pointer" ? pointerType(moved(type.storage), type.pointee) : type;
  for (const variable of module.globals.filter((global) => retyped(global.type) !== global.type))
    privatize(variable, retyped(variable.type));
  for (const fn of module.functions) {
    fn.forEachInst((inst) => {
      for (const value of [inst, ...inst.args]) value.type = retyped(value.type);
    });
  }

  const [given, made] = [0, 1].map((binding) =>
    module.addVariable(StorageBuffer, arrayBlock(U32, 4, null), null, [
      annotation(Decoration.DescriptorSet, layout.set),
      annotation(Decoration.Binding, binding),
    ]),
  ) as [Global, Global];
  const [run, invocation] = [BuiltIn.WorkgroupId, BuiltIn.LocalInvocationId].map((builtIn) =>
    module.addVariable(Input, vectorType(U32, 3), null, [annotation(Decoration.BuiltIn, builtIn)]),
  ) as [Global, Global];
  const [emitted, strips] = [0, 1].map(() => module.addVariable(Private, U32, null)) as [Global, Global];
  const idOf = (b: Builder, variable: Global): Inst => b.extract(b.load(variable), 0);
  const wordsOf = (
    b: Builder,
    buffer: Global,
    row: Inst,
    keys: ReadonlyMap<string, PortScalar>,
  ): ((scalar: PortScalar) => Inst) => {
    const [start, order] = [
      b.op(op.imul, row, b.u32(keys.size)),
      new Map([...keys.keys()].map((key, index) => [key, index])),
    ];
    return (scalar) => b.accessChain(buffer, b.u32(0), b.op(op.iadd, start, b.u32(order.get(keyOf(scalar))!)));
  };
  const pointerTo = (b: Builder, variable: Global, { path }: PortScalar): Inst =>
    path.length === 0 ? b.fn.global(variable) : b.accessChain(variable, ...path.map((index) => b.u32(index)));
  const count = (b: Builder, counter: Global): void => b.store(counter, b.op(op.iadd, b.load(counter), b.u32(1)));
  const keep = (b: Builder): void => {
    const vertex = b.op(op.umin, b.load(emitted), b.u32(EMITTED - 1));
    const word = wordsOf(
      b,
      made,
      emits ? b.op(op.iadd, b.op(op.imul, idOf(b, run), b.u32(EMITTED)), vertex) : idOf(b, run),
      layout.outputs,
    );
    for (const [variable, scalars] of outputs)
      for (const scalar of scalars) b.store(word(scalar), b.bitcast(U32, b.load(pointerTo(b, variable, scalar))));
    b.store(word(STRIP), b.load(strips));
    count(b, emitted);
  };
  const meet = (b: Builder): Inst =>
    b.emit(
      op.controlBarrier,
      VOID,
      [Scope.Workgroup, Scope.Workgroup, MemorySemantics.AcquireRelease | MemorySemantics.WorkgroupMemory].map(
        (value) => b.u32(value),
      ),
    );
  for (const fn of module.functions) {
    rewrite(fn, (inst, b) => {
      if (inst.op === op.emitVertex) keep(b);
      else if (inst.op === op.endPrimitive) count(b, strips);
      else if (inst.op === op.controlBarrier) meet(b);
      else return undefined;
      return null;
    });
  }

  const b = new Builder(new Func("main"));
  const word = wordsOf(b, given, idOf(b, run), layout.inputs);
  for (const counter of [emitted, strips]) b.store(counter, b.u32(0));
  for (const [variable] of outputs)
    b.store(variable, variable.initializer ? b.fn.global(variable.initializer) : b.fn.zero(pointeeOf(variable)));
  for (const [variable] of outputs) variable.initializer = null;
  for (const [variable, scalars] of inputs) {
    for (const scalar of scalars) {
      const value = isPatch && scalar.place === "InvocationId" ? idOf(b, invocation) : b.load(word(scalar));
      b.store(pointerTo(b, variable, scalar), b.bitcast(scalar.type, value));
    }
  }
  meet(b);
  b.emit(op.call, VOID, [], entry.func);
  meet(b);
  if (!emits) keep(b);
  b.terminate(op.return);
  module.functions.push(b.fn);
  module.extensions.add("SPV_KHR_storage_buffer_storage_class");
  const size = isPatch ? (annotationValue(entry.modes, ExecutionMode.OutputVertices) ?? 1) : 1;
  const floatModes = entry.modes.filter(
    ({ kind }) => kind >= ExecutionMode.DenormPreserve && kind <= ExecutionMode.RoundingModeRTZ,
  );
  const modes = [annotation(ExecutionMode.LocalSize, size, 1, 1), ...floatModes];
  module.entryPoints = [{ name: "main", model: ExecutionModel.GLCompute, func: b.fn, modes, interface: [] }];
}

function privatize(variable: Global, type: Type): void {
  variable.type = type;
  variable.decorations = [];
  const whole = pointeeOf(variable);
  const block = whole.kind === "array" ? whole.element : whole;
  if (block.kind === "struct") for (const each of [block, ...block.members]) each.decorations = [];
}
