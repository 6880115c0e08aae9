/** Follows pointers back to their variables. */

import { Decoration, StorageClass } from "../spirv-binary/enums.js";
import type { Inst } from "./inst.js";
import { annotationValue, type Global } from "./module.js";
import { op } from "./ops/index.js";

/** The storage class, or -1 for what is no pointer. */
export function storageOf({ type }: Inst | Global): number {
  return type.kind === "pointer" ? type.storage : -1;
}

const READ_ONLY: readonly number[] = [StorageClass.Uniform, StorageClass.PushConstant, StorageClass.UniformConstant];

/** Whether it points at uniforms, push constants or descriptors. */
export function isReadOnly(pointer: Inst): boolean {
  return READ_ONLY.includes(storageOf(pointer));
}

/** Whether an instruction gives a pointer into what its first operand points at. */
export function isChain({ op: row, type }: Inst): boolean {
  return row === op.accessChain || row === op.inBoundsAccessChain || (row === op.copy && type.kind === "pointer");
}

/** A pointer as a variable and the indexes into it. */
export interface Path {
  root: Inst;
  /** The variable, unless it is a local one. */
  global: Global | undefined;
  indexes: Inst[];
}

export function pathOf(pointer: Inst): Path {
  let indexes: Inst[] = [];
  let root = pointer;
  for (; isChain(root); root = root.args[0]!) indexes = root.args.slice(1).concat(indexes);
  return { root, global: root.op === op.global ? op.global.of(root) : undefined, indexes };
}

/** For an instruction whose first operand is an image. */
export function isOfCoherentImage({ args: [image] }: Inst): boolean {
  const variable = image!.op === op.load ? pathOf(image!.args[0]!).global : undefined;
  return variable !== undefined && annotationValue(variable.decorations, Decoration.Coherent) !== undefined;
}
