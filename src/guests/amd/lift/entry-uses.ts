/** What the code does with the registers that the hardware fills, which tells one stage from another. */

import type { FlowNode } from "../flow/graph.js";
import { bufferFields, exportFields, imageAddress, ldsFields } from "../isa/fields.js";
import { bit, Instruction } from "../isa/instruction.js";
import { vgpr } from "../isa/operands.js";
import { writtenRegisters } from "../isa/writes.js";

export interface EntryUse {
  readonly inst: Instruction;
  /** The index of an ALU source, or the part that it plays in an access. */
  readonly as: number | "export" | "scalarOffset" | "address" | "coordinate";
}

const SYSTEM_REGISTERS = [...Array(34).keys(), ...Array.from({ length: 9 }, (_, index) => vgpr(index))];

/** By register: the uses that see its first value, or a copy of that, on every way there. `nodes` are in order. */
export function entryUses(nodes: readonly FlowNode[], waveSize: number): (register: number) => EntryUse[] {
  const uses = new Map<number, EntryUse[]>(SYSTEM_REGISTERS.map((register) => [register, []]));
  const onEntry = new Map([[nodes[0]!, new Map(SYSTEM_REGISTERS.map((register) => [register, register]))]]);
  for (const node of nodes) {
    const holds = onEntry.get(node)!;
    for (const inst of node.steps) {
      if (!(inst instanceof Instruction)) continue;
      const copied = /^[sv]_mov_b32$/.test(inst.name) && inst.extension === "none" ? holds.get(inst.src0) : undefined;
      for (const [register, as] of copied === undefined ? readBy(inst) : []) {
        if (holds.has(register)) uses.get(holds.get(register)!)!.push({ inst, as });
      }
      for (const { first, count } of writtenRegisters(inst, waveSize)) {
        for (let index = 0; index < count; index++) holds.delete(first + index);
      }
      if (copied !== undefined) holds.set(inst.dst, copied);
    }
    for (const next of node.successors.filter(({ index }) => index > node.index)) {
      const theirs = onEntry.get(next) ?? holds;
      onEntry.set(next, new Map([...theirs].filter(([register, first]) => holds.get(register) === first)));
    }
  }
  return (register) => uses.get(register) ?? [];
}

/** The VGPRs that ALU instructions, addresses and exports read before any write, going by the order of the code. */
export function readBeforeWritten(code: readonly Instruction[]): Set<number> {
  const [read, written] = [new Set<number>(), new Set<number>()];
  for (const inst of code) {
    for (const [register] of readBy(inst)) if (!written.has(register)) read.add(register);
    for (const { first, count } of writtenRegisters(inst, 64)) {
      for (let index = 0; index < count; index++) written.add(first + index);
    }
  }
  return read;
}

function readBy(inst: Instruction): (readonly [register: number, as: EntryUse["as"]])[] {
  if (/^(SOP[12C]|VOP)/.test(inst.encoding)) return inst.opcode.sources.map((_, index) => [inst.source(index), index]);
  // Other lookups start with an offset, which is an integer, or with derivatives.
  if (/^image_(sample|gather4)(_lz?)?$/.test(inst.name)) return [[imageAddress(inst, 0), "coordinate"]];
  if (inst.encoding === "DS") return [[ldsFields(inst).address, "address"]];
  if (inst.encoding === "MUBUF" || inst.encoding === "MTBUF") {
    const { scalarOffset, address, offen, idxen } = bufferFields(inst);
    return [[scalarOffset, "scalarOffset"], ...(offen || idxen ? [[address, "address"] as const] : [])];
  }
  if (inst.encoding !== "EXP") return [];
  const { sources, enabled } = exportFields(inst);
  return sources.filter((_, index) => bit(enabled, index)).map((source) => [source, "export"]);
}
