/**
 * Gives each element of an array of images, samplers or buffers a binding of its own, where the array has a fixed length
 * and the index is a constant. Element 0 keeps the array's binding.
 *
 *   textures[2] at binding 1      →      textures_2 at binding 118
 */
import type { Inst } from "../../../ir/inst.js";
import { annotation, type Global } from "../../../ir/module.js";
import { op } from "../../../ir/ops/index.js";
import { rewrite } from "../../../ir/rewrite.js";
import type { Type } from "../../../ir/types.js";
import { Decoration } from "../../../spirv-binary/enums.js";
import { slotOf, type WgslModule } from "../module.js";
import { partCount, pathOf, pointeeOf, storageOf } from "../values.js";

/** Where the other elements go: between the shader's own bindings and the samplers that are split from their images. */
const ELEMENTS = { first: 100, count: 400, perArray: 16 };

interface Element {
  type: Type;
  /** Counted through all the array's dimensions. */
  index: number;
  /** The indexes into the element itself. */
  rest: Inst[];
}

export function splitResourceArrays(target: WgslModule): void {
  const isArray = (global: Global): boolean => slotOf(global).binding >= 0 && pointeeOf(global).kind === "array";
  const arrays = new Map(target.module.globals.filter(isArray).map((array) => [array, new Map<number, Global>()]));
  for (const fn of arrays.size > 0 ? target.module.functions : []) {
    rewrite(fn, (inst, b) => {
      if (inst.args[0]?.type.kind !== "pointer" || inst.op === op.accessChain) return undefined;
      const { global, indexes } = pathOf(inst.args[0]);
      const declared = arrays.get(global!);
      const element = declared && elementAt(pointeeOf(global!), indexes);
      if (declared === undefined || element === undefined) return undefined;
      const variable = declared.get(element.index) ?? declare(target, global!, element);
      declared.set(element.index, variable);
      inst.args[0] = element.rest.length === 0 ? b.fn.global(variable) : b.accessChain(variable, ...element.rest);
      return undefined;
    });
  }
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

function declare(target: WgslModule, array: Global, { type, index }: Element): Global {
  const own = slotOf(array);
  const wanted = ELEMENTS.first + ((own.binding * ELEMENTS.perArray + index) % ELEMENTS.count);
  const { binding } = index === 0 ? own : target.newSlot({ ...own, binding: wanted });
  const decorations = array.decorations.map((each) =>
    each.kind === Decoration.Binding ? annotation(each.kind, binding) : each,
  );
  const variable = target.module.addVariable(storageOf(array), type, `${array.name ?? ""} ${index}`, decorations);
  if (index > 0) target.elements.set(variable, { ...own, element: index });
  return variable;
}
