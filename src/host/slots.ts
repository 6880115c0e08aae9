/** The descriptors in the slots of an array, as the compiler reads them. `draw/arrays.ts` does so for a draw. */
import type { DescriptorRules } from "./descriptors.js";
import { holds } from "./draw/known.js";
import type { DrawInputs } from "./origins.js";
import type { ImageShape, TableSource } from "./reflection.js";

/** Empty where the slot is not mapped. `address` is the value of the source's. */
export function readSlot({ readMemory }: DrawInputs, source: TableSource, address: number, index: number): number[] {
  const bytes = readMemory?.(address + source.offset + index * source.stride, 4 * source.wordCount);
  if (!bytes) return [];
  const words = [...new Uint32Array(Uint8Array.from(bytes).buffer)];
  for (const { word, keep, set } of source.patches ?? []) words[word] = ((words[word]! & keep) | set) >>> 0;
  return words;
}

/** Whether an image lies past the end of an array, within as many slots again. */
export function goesOn(
  inputs: DrawInputs,
  descriptors: DescriptorRules,
  source: TableSource,
  address: number,
  count: number,
): boolean {
  for (let index = count; index < 2 * count; index++) {
    if (holds(descriptors, "image", readSlot(inputs, source, address, index))) return true;
  }
  return false;
}

/** A table may mix kinds of descriptors. An access to images of a shape, or else to samplers, can reach only these. */
export function reachable(slots: number[][], descriptors: DescriptorRules, shape: ImageShape | undefined): number[][] {
  return slots.filter((words) => holds(descriptors, shape ?? "sampler", words));
}
