/**
 * Reads push constants and shader records as words. One entry point may use only one block of push constants, and a
 * record lies wherever the table puts it, so neither can stay the variable that it was.
 *
 *   load block.color.y   →   bitcast words[(start + 20) / 4]
 */

import type { Builder } from "../ir/builder.js";
import type { Inst } from "../ir/inst.js";
import { type Annotation, annotationValue } from "../ir/module.js";
import { op } from "../ir/ops/index.js";
import { memberType, pointeeOf, type Type } from "../ir/types.js";
import { Decoration, StorageClass } from "../spirv-binary/enums.js";
import { unsupported } from "../support/errors.js";
import type { Linkage } from "./linkage.js";
import { accessOf, storageOf } from "./pointers.js";
import { read } from "./registers.js";
import { prepend, rewritePlainly, type Shader } from "./shader.js";
import { assemble, atomFromWords, bitsOf, indexWord, isAtom, isPlainData, partCount, plus } from "./words.js";

/** A part of a block. A matrix takes its layout from the member that holds it. */
interface Place {
  type: Type;
  member: readonly Annotation[];
  /** The part is a column of a row-major matrix. */
  strided: boolean;
}

export function lowerBlockLoads({ fn }: Shader, linkage: Linkage): void {
  let record: Inst | undefined;
  prepend(fn, fn.blocks[0]!, (b) => {
    record = read(b, "record");
  });
  rewritePlainly(fn, (inst, b) => {
    if (inst.op !== op.load) return undefined;
    const storage = storageOf(inst.args[0]!);
    if (storage !== StorageClass.PushConstant && storage !== StorageClass.ShaderRecordBufferKHR) return undefined;
    if (!isPlainData(inst.type)) {
      throw unsupported("a push constant or shader record of unknown size is read whole", { offset: inst.offset });
    }
    const { root, path } = accessOf(inst.args[0]!);
    const block = { type: pointeeOf(root), member: [], strided: false };
    if (storage === StorageClass.ShaderRecordBufferKHR) {
      return load(b, block, record!, path, (index) => linkage.tableWord(b, index));
    }
    return load(b, block, b.u32(0), path, (index) => linkage.pushConstantWord(b, index, sizeOf(block)));
  });
}

function load(b: Builder, block: Place, start: Inst, path: readonly Inst[], wordAt: (index: Inst) => Inst): Inst {
  let [place, base, offset] = [block, start, 0];
  for (const index of path) {
    if (index.op === op.constant) offset += offsetOf(place, Number(index.data));
    else base = b.op(op.iadd, base, b.op(op.imul, indexWord(b, index), b.u32(offsetOf(place, 1))));
    place = partOf(place, index.op === op.constant ? Number(index.data) : 0);
  }
  const shifted = (opcode: typeof op.lshr, value: Inst, by: number): Inst => b.op(opcode, value, b.u32(by));
  return assemble(b, place.type, (atom, inner) => {
    let [part, byte] = [place, offset];
    for (const index of inner) [part, byte] = [partOf(part, index), byte + offsetOf(part, index)];
    const address = plus(b, base, byte);
    const first = address.op === op.constant ? b.u32((address.data as number) >>> 2) : shifted(op.lshr, address, 2);
    if (bitsOf(atom) < 32) {
      const bit = b.op(op.bitAnd, shifted(op.shl, address, 3), b.u32(31));
      return atomFromWords(b, atom, () => b.op(op.lshr, wordAt(first), bit));
    }
    let word = 0;
    return atomFromWords(b, atom, () => wordAt(plus(b, first, word++)));
  });
}

function isRowMajor({ member }: Place): boolean {
  return annotationValue(member, Decoration.RowMajor) !== undefined;
}

function partOf(place: Place, index: number): Place {
  const { type } = place;
  const member = type.kind === "struct" ? type.members[index]!.decorations : place.member;
  return { type: memberType(type, index)!, member, strided: type.kind === "matrix" && isRowMajor(place) };
}

function offsetOf(place: Place, index: number): number {
  const { type, member, strided } = place;
  if (type.kind === "struct") return annotationValue(type.members[index]!.decorations, Decoration.Offset) ?? 0;
  if (type.kind === "array") return index * (annotationValue(type.decorations, Decoration.ArrayStride) ?? 0);
  const matrixStride = annotationValue(member, Decoration.MatrixStride) ?? 0;
  if (type.kind === "matrix") return index * (isRowMajor(place) ? type.element.element.bits / 8 : matrixStride);
  return index * (strided ? matrixStride : bitsOf(memberType(type, 0)!) / 8);
}

function sizeOf(place: Place): number {
  const { type } = place;
  if (isAtom(type)) return bitsOf(type) / 8;
  const endOf = (index: number): number => offsetOf(place, index) + sizeOf(partOf(place, index));
  if (type.kind === "struct") return Math.max(0, ...type.members.map((_, index) => endOf(index)));
  if (isPlainData(type)) return endOf(partCount(type) - 1);
  throw unsupported("the size of the push constants depends on a specialisation constant");
}
