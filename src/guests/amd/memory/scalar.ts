/** SMEM: accesses that the wave makes once, whatever EXEC holds. */

import { descriptorOf, type GuestLocation } from "../../../ir/guest.js";
import type { Inst } from "../../../ir/inst.js";
import type { MemoryOrder } from "../../../ir/ops/guest-memory.js";
import { op } from "../../../ir/ops/index.js";
import { U32 } from "../../../ir/types.js";
import { times } from "../../../support/lists.js";
import { scalarMemoryFields } from "../isa/fields.js";
import type { Instruction } from "../isa/instruction.js";
import { OPERAND_DWORDS, type Opcode, Trait } from "../isa/opcode.js";
import type { Lift, Lifter } from "../lift/lifter.js";
import { shaderOrder } from "./order.js";
import { atomicFrom, atomicOf, operandRegisters, storeFrom, widthOf } from "./transfers.js";

/** The register of a scratch access counts rows of a whole wave's words. */
const SCRATCH_ROW_SHIFT = 6;

/** A descriptor and an offset, or an address alone. */
function addressOf(cx: Lifter, inst: Instruction): Inst[] {
  const { b } = cx;
  const { base, offset, scalarOffset } = scalarMemoryFields(inst);
  const extra = b.shl(cx.read(scalarOffset), inst.name.startsWith("s_scratch") ? SCRATCH_ROW_SHIFT : 0);
  if (inst.name.startsWith("s_buffer")) return [descriptorOf(b, cx.readWords(base, 4)), b.add(extra, offset)];
  return [b.add(b.add(cx.read64(base), b.pack64(extra, b.u32(0))), offset)];
}

function coherentWord({ b }: Lifter, [first, offset]: Inst[], word: number, order: MemoryOrder): Inst {
  if (offset) return b.emit(op.coherentScalarBufferLoad, U32, [first!, b.add(offset, 4 * word)], order);
  return b.emit(op.coherentScalarLoad, U32, [b.add(first!, 4 * word)], order);
}

const load: Lift = (cx, inst) => {
  const address = addressOf(cx, inst);
  const order = shaderOrder(cx).of(inst);
  const opcode = address.length === 2 ? op.scalarBufferLoad : op.scalarLoad;
  const length = OPERAND_DWORDS[inst.opcode.results[0]!];
  const words = times(length, (word) =>
    order
      ? coherentWord(cx, address, word, word === length - 1 ? order : { coherent: order.coherent })
      : cx.b.emit(opcode, U32, address.slice(), word),
  );
  cx.writeWords(scalarMemoryFields(inst).data, words);
};

/** The wave's first lane acts for it. */
function byFirstLane(cx: Lifter, inst: Instruction): GuestLocation {
  const { b } = cx;
  const predicate = b.eq(cx.laneId(), 0);
  const order = shaderOrder(cx).of(inst);
  const [first, offset] = addressOf(cx, inst) as [Inst, Inst?];
  if (offset) return { space: "buffer", predicate, order, address: [first, b.u32(0), b.bitAnd(offset, -4), b.u32(0)] };
  return { space: "global", predicate, order, address: [b.bitAnd(first, -4)] };
}

function atomic(opcode: Opcode): Lift {
  const kind = atomicOf(opcode);
  return (cx, inst) => {
    const { data, glc } = scalarMemoryFields(inst);
    const old = atomicFrom(cx, operandRegisters(kind, data), byFirstLane(cx, inst), kind);
    if (glc) cx.writeValue(data, cx.b.op(op.readLane, old, cx.b.u32(0)));
  };
}

export function scalarMemoryLift(opcode: Opcode): Lift | undefined {
  const { name, encoding, traits } = opcode;
  if (encoding !== "SMEM") return undefined;
  if (traits & Trait.atomic) return atomic(opcode);
  if (name.includes("_load_")) return load;
  if (name.includes("_store_")) {
    return (cx, inst) => storeFrom(cx, scalarMemoryFields(inst).data, byFirstLane(cx, inst), widthOf(opcode));
  }
  // Keeping what may be discarded is one of the things that the hardware may do.
  return /^s_(dcache_discard|atc_probe)/.test(name) ? () => {} : undefined;
}
