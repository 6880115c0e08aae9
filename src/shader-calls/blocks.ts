/**
 * Reads push constants and shader records as words. One entry point may use only one block of push constants, and a
 * record lies wherever the table puts it, so neither can stay the variable that it was.
 *
 *   load block.color.y   →   bitcast words[(start + 20) / 4]
 */

import type { Builder } from "../ir/builder.js";
import type { Inst } from "../ir/inst.js";
import { extent, type Placed, partOf } from "../ir/layout.js";
import { op } from "../ir/ops/index.js";
import { pathOf, storageOf } from "../ir/pointers.js";
import { pointeeOf } from "../ir/types.js";
import { StorageClass } from "../spirv-binary/enums.js";
import { unsupported } from "../support/errors.js";
import type { Linkage } from "./linkage.js";
import { read } from "./registers.js";
import { prepend, rewritePlainly, type Shader } from "./shader.js";
import { assemble, atomFromWords, bitsOf, indexWord, isPlainData, plus } from "./words.js";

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
    const { root, indexes: path } = pathOf(inst.args[0]!);
    const block = { type: pointeeOf(root) };
    if (storage === StorageClass.ShaderRecordBufferKHR) {
      return load(b, block, record!, path, (index) => linkage.tableWord(b, index));
    }
    if (!isPlainData(block.type))
      throw unsupported("the size of the push constants depends on a specialisation constant");
    return load(b, block, b.u32(0), path, (index) => linkage.pushConstantWord(b, index, extent(block)));
  });
}

function load(b: Builder, block: Placed, start: Inst, path: readonly Inst[], wordAt: (index: Inst) => Inst): Inst {
  let [place, base, offset] = [block, start, 0];
  for (const index of path) {
    const isFixed = index.op === op.constant;
    const part = partOf(place, isFixed ? Number(index.data) : 1);
    if (isFixed) offset += part.offset;
    else base = b.op(op.iadd, base, b.op(op.imul, indexWord(b, index), b.u32(part.offset)));
    place = part;
  }
  const shifted = (opcode: typeof op.lshr, value: Inst, by: number): Inst => b.op(opcode, value, b.u32(by));
  return assemble(b, place.type, (atom, inner) => {
    let [part, byte] = [place, offset];
    for (const index of inner) [part, byte] = [partOf(part, index), byte + partOf(part, index).offset];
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
