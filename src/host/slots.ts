/** The descriptors in the slots of an array, as both the compiler and the resolver read them. */
import type { DescriptorReader } from "./descriptors.js";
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
  descriptors: DescriptorReader,
  source: TableSource,
  address: number,
  count: number,
): boolean {
  for (let index = count; index < 2 * count; index++) {
    if (descriptors.isImage(readSlot(inputs, source, address, index))) return true;
  }
  return false;
}

/** Shapes of one family are views of the same kind of image. */
export function familyOf(shape: ImageShape): string {
  return shape.replace("-array", "").replace("cube", "2d");
}

/** A table may mix kinds of descriptors. An access to images of a shape, or else to samplers, can reach only these. */
export function reachable(slots: number[][], descriptors: DescriptorReader, shape: ImageShape | undefined): number[][] {
  if (!shape) return slots.filter((words) => words.length > 0 && descriptors.isSampler(words));
  return slots.filter((words) => descriptors.isImage(words) && familyOf(descriptors.shape(words)) === familyOf(shape));
}
