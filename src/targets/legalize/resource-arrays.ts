/**
 * Gives each element of an array of images, samplers or buffers a binding of its own, where the array has a fixed length
 * and the index is a constant. The caller chooses those bindings.
 *
 *   textures[2] at binding 1      →      textures_2 at binding 118
 */
import type { Inst } from "../../ir/inst.js";
import { annotation, annotationValue, type Global, type Module } from "../../ir/module.js";
import { op } from "../../ir/ops/index.js";
import { storageOf } from "../../ir/pointers.js";
import { partCount, pointeeOf, type Type } from "../../ir/types.js";
import { Decoration } from "../../spirv-binary/enums.js";
import { rewriteAccesses } from "./pointers.js";

export interface Slot {
  group: number;
  binding: number;
}

/** The binding is -1 for what is no resource. */
export function slotOf({ decorations }: Global): Slot {
  return {
    group: annotationValue(decorations, Decoration.DescriptorSet) ?? 0,
    binding: annotationValue(decorations, Decoration.Binding) ?? -1,
  };
}

interface Element {
  type: Type;
  /** Counted through all the array's dimensions. */
  index: number;
  /** The indexes into the element itself. */
  rest: Inst[];
}

/** Returns the new variables, each with the array's slot and its own index there. */
export function splitResourceArrays(
  module: Module,
  bindingOf: (array: Slot, element: number) => number,
): Map<Global, Slot & { element: number }> {
  const isArray = (global: Global): boolean => slotOf(global).binding >= 0 && pointeeOf(global).kind === "array";
  const arrays = new Map(module.globals.filter(isArray).map((array) => [array, new Map<number, Global>()]));
  const origins = new Map<Global, Slot & { element: number }>();
  const declare = (array: Global, { type, index }: Element): Global => {
    const binding = annotation(Decoration.Binding, bindingOf(slotOf(array), index));
    const decorations = array.decorations.map((each) => (each.kind === binding.kind ? binding : each));
    const variable = module.addVariable(storageOf(array), type, `${array.name ?? ""} ${index}`, decorations);
    origins.set(variable, { ...slotOf(array), element: index });
    return variable;
  };
  for (const fn of arrays.size > 0 ? module.functions : []) {
    rewriteAccesses(fn, (access, { global, indexes }, b) => {
      const declared = arrays.get(global!);
      const element = declared && elementAt(pointeeOf(global!), indexes);
      if (declared === undefined || element === undefined) return undefined;
      const variable = declared.get(element.index) ?? declare(global!, element);
      declared.set(element.index, variable);
      access.args[0] = element.rest.length === 0 ? b.fn.global(variable) : b.accessChain(variable, ...element.rest);
      return undefined;
    });
  }
  return origins;
}

/** Undefined unless the indexes name one element for certain. */
function elementAt(array: Type, indexes: readonly Inst[]): Element | undefined {
  const rest = [...indexes];
  let [type, index] = [array, 0];
  for (; type.kind === "array"; type = type.element) {
    const step = rest.shift();
    if (step?.op !== op.constant || Number(step.data) >= partCount(type)) return undefined;
    index = index * partCount(type) + Number(step.data);
  }
  return { type, index, rest };
}
