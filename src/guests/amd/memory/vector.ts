/** MUBUF and MTBUF, and the FLAT, GLOBAL and SCRATCH encodings. */

import { descriptorOf, type GuestLocation, guestLoad, guestStore } from "../../../ir/guest.js";
import type { Inst } from "../../../ir/inst.js";
import type { MemoryAccess } from "../../../ir/ops/guest-memory.js";
import { bufferFields, flatFields } from "../isa/fields.js";
import type { Instruction } from "../isa/instruction.js";
import { type Opcode, Trait } from "../isa/opcode.js";
import { Operand } from "../isa/operands.js";
import type { Lift, Lifter } from "../lift/lifter.js";
import { laneSlot } from "./lds.js";
import { shaderOrder } from "./order.js";
import {
  atomicFrom,
  atomicOf,
  loadInto,
  loadWords,
  operandRegisters,
  readHalves,
  storeFrom,
  widthOf,
  writeHalves,
} from "./transfers.js";

/** An instruction of any of these encodings. */
interface Operands {
  at: GuestLocation;
  data: number;
  result: number;
  offset: number;
  glc: boolean;
  lds: boolean;
  tfe: boolean;
}

function bufferOperands(cx: Lifter, inst: Instruction): Operands {
  const { b } = cx;
  const fields = bufferFields(inst);
  const { address, idxen, offen } = fields;
  const index = idxen ? cx.read(address) : b.u32(0);
  const offset = b.add(offen ? cx.read(address + Number(idxen)) : b.u32(0), fields.offset);
  const parts = [descriptorOf(b, cx.readWords(fields.descriptor, 4)), index, offset, cx.read(fields.scalarOffset)];
  const { data, glc, lds, tfe } = fields;
  const at: GuestLocation = { space: "buffer", predicate: cx.active, address: parts, order: shaderOrder(cx).of(inst) };
  if (idxen && inst.isGfx7) at.order = { ...at.order, ...INDEXED };
  return { at: fields.addr64 ? byPointer(cx, inst, at) : at, data, result: data, offset: fields.offset, glc, lds, tfe };
}

/** GCN checks the offset within a record only where the instruction has an index, even one of 0. */
const INDEXED: Pick<MemoryAccess, "indexed"> = { indexed: true };

/** With `addr64` a descriptor gives only a base, a format and whether it is bound. */
function byPointer(cx: Lifter, inst: Instruction, at: GuestLocation): GuestLocation {
  const { b } = cx;
  const [descriptor, , offset, scalarOffset] = at.address as [Inst, Inst, Inst, Inst];
  const [low, high, , last] = descriptor.args as [Inst, Inst, Inst, Inst];
  const terms = [
    cx.read64(bufferFields(inst).address),
    ...[scalarOffset, offset].map((word) => b.pack64(word, b.u32(0))),
  ];
  const address = terms.reduce((sum, term) => b.add(sum, term), b.pack64(low, b.field(high, 0, 16)));
  if (!inst.name.includes("_format_")) {
    return {
      ...at,
      space: "global",
      predicate: b.and(at.predicate, b.ne(b.field(last, 15, 4), 0)),
      address: [address],
    };
  }
  const endless = descriptorOf(b, [b.low32(address), b.field(b.high32(address), 0, 16), b.u32(-1), last]);
  return { ...at, address: [endless, b.u32(0), b.u32(0), b.u32(0)] };
}

/** A GCN kernel learns where LDS and private memory appear from its queue or its arguments. One that asks neither cannot reach them. */
function hasNoApertures({ state: { kernel } }: Lifter): boolean {
  return (
    kernel !== undefined &&
    !kernel.registers.some(({ kind }) => kind === "queuePointer") &&
    !kernel.arguments.some(({ kind }) => /^hidden_(shared|private)_base$/.test(kind))
  );
}

function flatOperands(cx: Lifter, inst: Instruction): Operands {
  const { data, result, offset, glc, lds } = flatFields(inst);
  const isGlobal = inst.encoding === "GLOBAL" || (inst.isGfx7 && cx.once(hasNoApertures));
  const space = inst.encoding === "SCRATCH" ? "scratch" : isGlobal ? "global" : "flat";
  const address = [cx.b.add(flatBase(cx, inst), offset)];
  const at: GuestLocation = { space, predicate: cx.active, address, order: shaderOrder(cx).of(inst) };
  return { at, data, result, offset, glc, lds, tfe: false };
}

function flatBase(cx: Lifter, inst: Instruction): Inst {
  const { b } = cx;
  const { address, scalarAddress } = flatFields(inst);
  if (inst.encoding === "SCRATCH") {
    return scalarAddress === Operand.execHi
      ? b.u32(0)
      : cx.read(scalarAddress === Operand.null ? address : scalarAddress);
  }
  const hasScalar = inst.encoding === "GLOBAL" && scalarAddress !== Operand.null && scalarAddress !== Operand.execHi;
  const byLane = inst.name.endsWith("_addtid");
  if (!hasScalar && !byLane) return cx.read64(address);
  return b.add(
    hasScalar ? cx.read64(scalarAddress) : b.u64(0),
    b.pack64(byLane ? b.shl(cx.laneId(), 2) : cx.read(address), b.u32(0)),
  );
}

type ReadOperands = (cx: Lifter, inst: Instruction) => Operands;

/** A load can fill LDS instead of registers, with a word for each lane. */
function loadToLds(cx: Lifter, { offset }: Operands, words: Inst[]): void {
  if (words.length > 1) throw cx.invalid("only one word can be loaded into LDS");
  guestStore(cx.b, laneSlot(cx, offset), { bytes: 4 }, words);
}

/** With `tfe`, a further register says whether the memory was resident, which all of the host's is. */
function reportResident(cx: Lifter, { result, tfe }: Operands, registers: number): void {
  if (tfe) cx.write(result + registers, cx.b.u32(0));
}

function plain(opcode: Opcode, read: ReadOperands): Lift {
  const width = widthOf(opcode);
  return (cx, inst) => {
    const operands = read(cx, inst);
    const { at, data, result, lds } = operands;
    if (opcode.results.length === 0) storeFrom(cx, data, at, width);
    else if (lds) loadToLds(cx, operands, loadWords(cx, at, width));
    else {
      loadInto(cx, result, at, width);
      reportResident(cx, operands, Math.ceil(width.bytes / 4));
    }
  };
}

function atomic(opcode: Opcode, read: ReadOperands): Lift {
  const kind = atomicOf(opcode);
  return (cx, inst) => {
    const { at, data, result, glc } = read(cx, inst);
    const old = atomicFrom(cx, operandRegisters(kind, data), at, kind);
    if (glc) cx.writeValue(result, old);
  };
}

function formatted({ name, encoding, results }: Opcode): Lift {
  const components = name.length - name.lastIndexOf("_") - 1;
  const halves = name.includes("_d16");
  const high = name.includes("_d16_hi");
  return (cx, inst) => {
    const { b } = cx;
    const operands = bufferOperands(cx, inst);
    const { at, data, lds } = operands;
    const format = encoding === "MTBUF" ? bufferFields(inst).format : "descriptor";
    const access: MemoryAccess = { bytes: 4 * components, format, halves };
    if (results.length === 0) {
      const words = high
        ? [b.field(cx.read(data), 16, 16)]
        : halves
          ? readHalves(cx, data, components)
          : cx.readWords(data, components);
      guestStore(b, at, access, words);
      return;
    }
    const words = guestLoad(b, at, access);
    if (lds) loadToLds(cx, operands, words);
    else if (high) cx.write(data, b.insert(cx.read(data), words[0]!, 16, 16));
    else if (halves) writeHalves(cx, data, words);
    else cx.writeWords(data, words);
    reportResident(cx, operands, halves ? Math.ceil(components / 2) : components);
  };
}

const READERS: Partial<Record<Opcode["encoding"], ReadOperands>> = {
  MUBUF: bufferOperands,
  MTBUF: bufferOperands,
  FLAT: flatOperands,
  GLOBAL: flatOperands,
  SCRATCH: flatOperands,
};

export function vectorMemoryLift(opcode: Opcode): Lift | undefined {
  const read = READERS[opcode.encoding];
  if (!read || opcode.results.length + opcode.sources.length === 0) return undefined;
  if (opcode.traits & Trait.atomic) return atomic(opcode, read);
  return opcode.name.includes("_format_") ? formatted(opcode) : plain(opcode, read);
}
