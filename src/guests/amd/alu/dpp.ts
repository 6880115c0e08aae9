/** DPP: an instruction's first source comes from another lane of its row of 16, or of its group of 8. */

import type { Inst } from "../../../ir/inst.js";
import { op } from "../../../ir/ops/index.js";
import { times } from "../../../support/lists.js";
import { dppFields } from "../isa/fields.js";
import { bit, bits, type Instruction } from "../isa/instruction.js";
import type { Lifter } from "../lift/lifter.js";

/** The lane of the row that a lane reads, which is outside 0 to 15 where there is none. */
function sourceInRow(control: number, lane: number): number | undefined {
  const amount = control & 15;
  if (control < 0x100) return (lane & ~3) | bits(control, (lane & 3) * 2, 2);
  if (control === 0x140) return 15 - lane;
  if (control === 0x141) return lane ^ 7;
  switch (control >> 4) {
    case 0x10:
      return lane + amount;
    case 0x11:
      return lane - amount;
    case 0x12:
      return (lane - amount) & 15;
    case 0x15:
      return amount;
    case 0x16:
      return lane ^ amount;
    default:
      return undefined;
  }
}

/** For each lane, the lane that it reads, if any. */
function sourceLanes(cx: Lifter, inst: Instruction): (number | undefined)[] {
  const { control } = dppFields(inst);
  return times(cx.waveSize, (lane) => {
    if (inst.extension === "dpp8") return (lane & ~7) | bits(control, (lane & 7) * 3, 3);
    const source = sourceInRow(control, lane & 15);
    if (source === undefined) throw cx.invalid(`RDNA2 has no DPP pattern 0x${control.toString(16)}`);
    return source >= 0 && source < 16 ? (lane & ~15) | source : undefined;
  });
}

/** Whether this lane is one of those for which `test` holds. */
function amongLanes(cx: Lifter, test: (lane: number) => boolean): Inst {
  let mask = 0n;
  for (let lane = 0; lane < cx.waveSize; lane++) {
    if (test(lane)) mask |= 1n << BigInt(lane);
  }
  return cx.laneBit(cx.b.int(cx.maskType, mask));
}

/** Gives a value that is right in the active lanes, or if asked for in all. */
export type RegisterReader = (inAllLanes: boolean) => Inst;

export function readerOf(cx: Lifter, register: number): RegisterReader {
  return (inAllLanes) => (inAllLanes ? cx.vectors.readAllLanes(register) : cx.read(register));
}

/** A register as other lanes see it: zero where it is switched off, unless they may fetch from there too. */
export function offered(cx: Lifter, read: RegisterReader, fetchInactive: boolean): Inst {
  return fetchInactive ? read(true) : cx.b.pick(cx.active, read(false), 0);
}

export function permute(cx: Lifter, value: Inst, sources: (number | undefined)[]): Inst {
  const pattern = sources.map((source, lane) => source ?? lane);
  return pattern.every((source, lane) => source === lane) ? value : cx.b.emit(op.permute, value.type, [value], pattern);
}

export function readDppSource(cx: Lifter, inst: Instruction, read = readerOf(cx, inst.src0)): Inst {
  const { fetchInactive, boundControl } = dppFields(inst);
  const sources = sourceLanes(cx, inst);
  // Without `boundControl`, a lane that has nothing to read writes nothing, so what it reads does not matter.
  if (!boundControl) return permute(cx, read(fetchInactive), sources);
  const value = permute(cx, offered(cx, read, fetchInactive), sources);
  const hasSource = amongLanes(cx, (lane) => sources[lane] !== undefined);
  return cx.b.pick(hasSource, value, 0);
}

/** Whether this lane, if it is active, writes its result. */
export function dppWrites(cx: Lifter, inst: Instruction): Inst {
  const { fetchInactive, boundControl, rowMask, bankMask } = dppFields(inst);
  const sources = sourceLanes(cx, inst);
  const enabled = amongLanes(
    cx,
    (lane) =>
      bit(rowMask, lane >> 4) && bit(bankMask, (lane >> 2) & 3) && (boundControl || sources[lane] !== undefined),
  );
  return boundControl || fetchInactive ? enabled : cx.b.and(enabled, permute(cx, cx.active, sources));
}
