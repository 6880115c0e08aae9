/** The public builder of compute shaders, for programs that generate code. */

import { Builder } from "../ir/builder.js";
import { Func } from "../ir/func.js";
import type { Block, Inst } from "../ir/inst.js";
import { annotation, type Global, Module } from "../ir/module.js";
import { op } from "../ir/ops/index.js";
import { arrayType, structType, U32, vectorType } from "../ir/types.js";
import { constructSsa } from "../opt/ssa.js";
import { BuiltIn, Decoration, ExecutionMode, ExecutionModel, Scope, StorageClass } from "../spirv-binary/enums.js";
import { checkedStructurizer, type Structurizer } from "../structure/index.js";
import { structureModule } from "../structure/ir/index.js";
import { badUsage } from "../support/errors.js";
import { getOrMake } from "../support/maps.js";
import { emitSpirv } from "../targets/spirv/emit.js";
import { Flow } from "./flow.js";
import { BuiltValue, irType, operand, type ShaderValue, type ValueInput, type ValueType } from "./value.js";

export interface ShaderVariable {
  get(): ShaderValue;
  set(value: ValueInput): void;
}

/** A storage buffer that holds an array of scalars. An index is a `u32`. */
export interface ShaderBuffer {
  length(): ShaderValue;
  load(index: ValueInput): ShaderValue;
  store(index: ValueInput, value: ValueInput): void;
  /** Returns the old value. For integers only. */
  atomicAdd(index: ValueInput, value: ValueInput): ShaderValue;
}

export interface ShaderLabel {
  readonly name: string;
}

export interface ShaderCase {
  values?: readonly number[];
  /** The case also takes every value that no case lists. */
  isDefault?: boolean;
  body: () => void;
  /** The end of the body runs on into the next case. Otherwise it leaves the switch. */
  fallsThrough?: boolean;
}

/** SPIR-V's limit. */
const MAX_CASE_VALUES = 16_383;

/**
 * Each call adds to the shader's `main` where the last left off. A callback is called once, at once, to build a nested
 * part. A goto may lead anywhere, into and out of loops too, and whatever is built comes out as valid SPIR-V.
 */
export class ShaderBuilder {
  readonly #module = new Module();
  readonly #builder = new Builder(new Func("main"));
  readonly #flow = new Flow(this.#builder);
  readonly #labels = new Map<ShaderLabel, { block: Block; placed: boolean }>();
  readonly #builtIns = new Map<number, Global>();
  #built = false;

  constructor(workgroupSize: readonly [number, number, number] = [64, 1, 1]) {
    if (workgroupSize.length !== 3 || !workgroupSize.every((size) => isWord(size) && size > 0)) {
      throw badUsage(`the workgroup size is ${workgroupSize}, and must be three positive whole numbers`);
    }
    const func = this.#builder.fn;
    const modes = [annotation(ExecutionMode.LocalSize, ...workgroupSize)];
    this.#module.functions.push(func);
    this.#module.entryPoints.push({ name: "main", model: ExecutionModel.GLCompute, func, modes, interface: [] });
  }

  get #b(): Builder {
    if (this.#built) throw badUsage("the shader is already built", { advice: "Start another ShaderBuilder." });
    return this.#builder;
  }

  constant(type: ValueType, value: number | boolean): ShaderValue {
    return new BuiltValue(this.#b, type, operand(this.#b, value, type));
  }

  globalId(axis: 0 | 1 | 2 = 0): ShaderValue {
    return this.#builtIn(BuiltIn.GlobalInvocationId, axis);
  }

  localId(axis: 0 | 1 | 2 = 0): ShaderValue {
    return this.#builtIn(BuiltIn.LocalInvocationId, axis);
  }

  workgroupId(axis: 0 | 1 | 2 = 0): ShaderValue {
    return this.#builtIn(BuiltIn.WorkgroupId, axis);
  }

  /** A variable that gets `initial` here. */
  variable(type: ValueType, initial: ValueInput): ShaderVariable {
    const variable = this.#b.fn.addVariable(irType(type), "variable");
    const set = (value: ValueInput): void => this.#b.setVar(variable, operand(this.#b, value, type));
    set(initial);
    return { get: () => new BuiltValue(this.#b, type, this.#b.getVar(variable)), set };
  }

  buffer(type: Exclude<ValueType, "bool">, binding: number, set = 0): ShaderBuffer {
    const element = irType(type);
    if (element.kind === "bool") throw badUsage("a buffer cannot hold bool");
    if (!isWord(binding) || !isWord(set)) throw badUsage(`there is no binding ${binding} in set ${set}`);
    const array = arrayType(element, null, { decorations: [annotation(Decoration.ArrayStride, 4)] });
    const member = { type: array, name: null, decorations: [annotation(Decoration.Offset, 0)] };
    const block = structType([member], { decorations: [annotation(Decoration.Block)] });
    const place = [annotation(Decoration.DescriptorSet, set), annotation(Decoration.Binding, binding)];
    const buffer = this.#module.addVariable(StorageClass.StorageBuffer, block, null, place);
    const b = this.#b;
    const at = (index: ValueInput): Inst => this.#b.accessChain(buffer, b.u32(0), operand(b, index, "u32"));
    return {
      length: () => new BuiltValue(this.#b, "u32", b.emit(op.arrayLength, U32, [b.fn.global(buffer)], [0])),
      load: (index) => new BuiltValue(b, type, b.load(at(index))),
      store: (index, value) => b.store(at(index), operand(b, value, type)),
      atomicAdd: (index, value) => {
        if (type === "f32") throw badUsage("atomicAdd needs a buffer of integers");
        const args = [at(index), b.u32(Scope.Device), b.u32(0), operand(b, value, type)];
        return new BuiltValue(b, type, b.emit(op.atomicAdd, element, args));
      },
    };
  }

  if(condition: ValueInput, whenTrue: () => void, whenFalse?: () => void): void {
    this.#flow.if(operand(this.#b, condition, "bool"), whenTrue, whenFalse);
  }

  /** Where no case matches and none is the default, nothing runs. */
  switch(selector: ShaderValue, cases: readonly ShaderCase[]): void {
    const type = selector.type === "i32" ? "i32" : "u32";
    const flowCases = cases.map(({ values = [], isDefault = false, body, fallsThrough = false }) => {
      return {
        values: values.map((value) => operand(this.#b, value, type).data as number),
        isDefault,
        body,
        fallsThrough,
      };
    });
    const values = flowCases.flatMap((each) => each.values);
    if (new Set(values).size < values.length) throw badUsage("a switch lists one value twice");
    if (values.length > MAX_CASE_VALUES) throw badUsage(`a switch lists more than ${MAX_CASE_VALUES} values`);
    if (flowCases.filter((each) => each.isDefault).length > 1) throw badUsage("a switch has two defaults");
    this.#flow.switch(operand(this.#b, selector, type), flowCases);
  }

  /** `continue` goes to the test. */
  while(test: () => ValueInput, body: () => void): void {
    this.#flow.loop(body, { before: () => operand(this.#b, test(), "bool") });
  }

  /** `continue` goes to the step. */
  for(test: () => ValueInput, step: () => void, body: () => void): void {
    this.#flow.loop(body, { before: () => operand(this.#b, test(), "bool"), step });
  }

  /** The body runs once before the first test, and `continue` goes to the test. */
  doWhile(body: () => void, test: () => ValueInput): void {
    this.#flow.loop(body, { after: () => operand(this.#b, test(), "bool") });
  }

  /** Leaves the innermost loop or switch. */
  break(): void {
    this.#flow.break();
  }

  continue(): void {
    this.#flow.continue();
  }

  return(): void {
    this.#flow.return();
  }

  /** A label that is yet to be placed. The name is for error messages. */
  label(name = `label${this.#labels.size}`): ShaderLabel {
    const label = { name };
    this.#labels.set(label, { block: this.#b.fn.addBlock(), placed: false });
    return label;
  }

  place(label: ShaderLabel): void {
    const state = this.#stateOf(label);
    if (state.placed) throw badUsage(`the label "${label.name}" is placed twice`);
    state.placed = true;
    this.#flow.enter(state.block);
  }

  goto(label: ShaderLabel): void {
    this.#flow.goto(this.#stateOf(label).block);
  }

  /** Ends the shader, and returns it as SPIR-V for Vulkan 1.2. */
  build(options: { structurizer?: Structurizer } = {}): Uint32Array {
    const structurizer = checkedStructurizer(options.structurizer ?? "auto");
    for (const [{ name }, { block, placed }] of this.#labels) {
      if (!placed && block.predecessors.length > 0) throw badUsage(`the label "${name}" is never placed`);
    }
    this.#b.terminate(op.return);
    this.#built = true;
    constructSsa(this.#builder.fn);
    structureModule(this.#module, { structurizer });
    return emitSpirv(this.#module).words;
  }

  #stateOf(label: ShaderLabel): { block: Block; placed: boolean } {
    const state = this.#labels.get(label);
    if (!state) throw badUsage(`the label "${label.name}" belongs to another shader`);
    return state;
  }

  #builtIn(builtIn: number, axis: number): ShaderValue {
    if (![0, 1, 2].includes(axis)) throw badUsage(`there is no axis ${axis}`);
    const decorations = [annotation(Decoration.BuiltIn, builtIn)];
    const declare = (): Global => this.#module.addVariable(StorageClass.Input, vectorType(U32, 3), null, decorations);
    const input = getOrMake(this.#builtIns, builtIn, declare);
    return new BuiltValue(this.#b, "u32", this.#b.extract(this.#b.load(input), axis));
  }
}

function isWord(value: number): boolean {
  return Number.isInteger(value) && value >= 0 && value < 2 ** 32;
}
