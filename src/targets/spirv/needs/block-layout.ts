/** Which of Vulkan's rules for offsets and strides the blocks of SPIR-V input keep. Guest code keeps the strictest. */

import { descriptorTypes } from "../../../ir/interface.js";
import { elements, extent, isRowMajor, memberOffset, type Placed } from "../../../ir/layout.js";
import type { Decorated, Global, Module } from "../../../ir/module.js";
import { type PointerType, scalarOf, type Type, vectorType } from "../../../ir/types.js";
import { StorageClass } from "../../../spirv-binary/enums.js";

const BLOCKS: readonly number[] = [StorageClass.Uniform, StorageClass.StorageBuffer, StorageClass.PushConstant];
const ROW_BYTES = 16;

export function layoutFeatures(module: Module, variables: readonly Global[]): string[] {
  const addressed = (module.source?.types ?? []).filter(
    (type): type is PointerType => type.kind === "pointer" && type.storage === StorageClass.PhysicalStorageBuffer,
  );
  const bound = variables.map(({ type }) => type as PointerType).filter(({ storage }) => BLOCKS.includes(storage));
  return [...bound, ...addressed].flatMap(({ storage, pointee }) => {
    const type = pointee.kind === "array" ? pointee.element : pointee;
    if (type.kind !== "struct") return [];
    if (!isAligned({ type }, 1)) return "scalarBlockLayout";
    const isUniform = storage === StorageClass.Uniform && descriptorTypes(type, storage)[0] === "uniform-buffer";
    return isUniform && !isAligned({ type }, ROW_BYTES) ? "uniformBufferStandardLayout" : [];
  });
}

/** Vulkan's base alignment. With `least` at 16 for arrays, matrices and structs, it is the extended alignment. */
export function alignmentOf(type: Type, least = 1, member?: Decorated): number {
  switch (type.kind) {
    case "vector":
      return alignmentOf(type.element) * (type.count === 2 ? 2 : 4);
    case "matrix":
      return Math.max(least, alignmentOf(isRowMajor(member) ? vectorType(scalarOf(type), type.count) : type.element));
    case "array":
      return Math.max(least, alignmentOf(type.element, least, member));
    case "struct":
      return type.members.reduce((most, each) => Math.max(most, alignmentOf(each.type, least, each)), least);
    default:
      return "bits" in type ? (type.kind === "bool" ? 4 : type.bits / 8) : 8;
  }
}

function isAligned(placed: Placed, least: number): boolean {
  const { type, member } = placed;
  if (type.kind === "array" || type.kind === "matrix") {
    const { stride, element } = elements(placed);
    const step = type.kind === "matrix" ? (element.componentStride ?? stride) : stride;
    return step % alignmentOf(type, least, member) === 0 && isAligned(element, least);
  }
  if (type.kind !== "struct") return true;
  return type.members.every((each, index) => {
    const offset = memberOffset(type, index);
    if (each.type.kind === "vector") return !straddles(offset, extent({ type: each.type }));
    return offset % alignmentOf(each.type, least, each) === 0 && isAligned({ type: each.type, member: each }, least);
  });
}

/** Since Vulkan 1.1 a vector may lie anywhere, but not across the end of a row that it would fit in. */
function straddles(offset: number, bytes: number): boolean {
  return (offset % ROW_BYTES) + Math.min(bytes, ROW_BYTES) > ROW_BYTES;
}
