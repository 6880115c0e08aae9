/**
 * Finds the scalars that a compiler has spilled into the lanes of a VGPR, so that they lift to plain values.
 *
 *   v_writelane v40, s30, 0                          v40 lane 0 = s30
 *   s_or_saveexec s[4:5], -1   ┐
 *   buffer_store_dword v40, …  ├ in a callee   →     slot = v40, with no memory access and no change of EXEC
 *   s_mov exec, s[4:5]         ┘
 *   …                                                v40 = slot
 *   v_readlane s30, v40, 0                           s30 = the scalar of v40 lane 0
 */

import { bufferFields, flatFields } from "../isa/fields.js";
import type { Instruction } from "../isa/instruction.js";
import { OPERAND_DWORDS } from "../isa/opcode.js";
import { isVgpr, LAST_VGPR, Operand } from "../isa/operands.js";
import type { CodeSpace } from "./code-space.js";
import { constantLane, evaluate, sourceFact } from "./evaluate.js";
import { constantOf, type Fact, UNKNOWN } from "./facts.js";
import type { Step, WaveMove } from "./graph.js";
import { BLANK, type Known } from "./known.js";

const FIRST_SLOT = LAST_VGPR + 1;
const OPENERS = /^s_x?or_saveexec_b/;

/** An access to private memory with no per-lane address. */
interface StackAccess {
  register: number;
  /** Byte offset in the lane's private memory; `undefined` if it is not constant. */
  address: number | undefined;
  isLoad: boolean;
  dwords: number;
}

/** Stack words that are saved and restored with all lanes on. Each becomes a variable. */
export class StackSlots {
  private readonly numbers = new Map<string, number>();
  private readonly stored = new Set<number>();
  private readonly loaded = new Set<number>();
  private readonly readAsMemory = new Set<string>();
  private lostTrack = false;

  use(frame: number, address: number, isLoad: boolean): number {
    const key = `${frame}:${address}`;
    const number = this.numbers.get(key) ?? FIRST_SLOT + this.numbers.size;
    this.numbers.set(key, number);
    (isLoad ? this.loaded : this.stored).add(number);
    return number;
  }

  noteOrdinaryLoad(frame: number, address: number, dwords: number): void {
    for (let index = 0; index < dwords; index++) this.readAsMemory.add(`${frame}:${address + index * 4}`);
  }

  noteUnknownAddress(): void {
    this.lostTrack = true;
  }

  /** Whether each slot is both saved and restored, and is touched in no other way that the code shows. */
  areVariables(): boolean {
    return [...this.numbers].every(
      ([key, slot]) => !this.lostTrack && this.stored.has(slot) && this.loaded.has(slot) && !this.readAsMemory.has(key),
    );
  }
}

/** Walks one block, moving `known` along and rewriting the spills that it meets. */
export class SpillWalk {
  /** Without `slots`, saves and restores stay the memory accesses that they are. */
  constructor(
    private readonly space: CodeSpace,
    private readonly slots: StackSlots | undefined,
    private readonly frame: number,
    private readonly known: Known,
  ) {}

  walk(body: readonly Instruction[]): Step[] {
    const steps: Step[] = [];
    for (let index = 0; index < body.length; index++) {
      const closer = this.windowEnd(body, index);
      if (closer === undefined) {
        steps.push(this.step(body[index]!));
      } else {
        steps.push(this.window(body[index]!, body.slice(index + 1, closer)));
        index = closer;
      }
    }
    return steps;
  }

  private step(inst: Instruction): Step {
    const { known, space } = this;
    const lane = inst.encoding === "VOP3" || inst.encoding === "VOP2" ? constantLane(inst, space.waveSize) : undefined;
    if (lane !== undefined && inst.name === "v_writelane_b32") {
      known.setLanes(inst.dst, new Map(known.lanes(inst.dst)).set(lane, sourceFact(inst, 0, known)));
      known.bounds?.write(inst.dst, UNKNOWN);
      return inst;
    }
    const lanes = lane !== undefined && inst.name === "v_readlane_b32" ? known.lanes(inst.src0) : undefined;
    const spilled = lanes?.get(lane!) ?? lanes?.get(BLANK);
    if (spilled !== undefined && inst.dst < Operand.execLo) {
      known.set(inst.dst, spilled);
      known.bounds?.forgetMask(inst.dst);
      return { kind: "reload", offset: inst.offset, to: inst.dst, from: inst.src0, lane: lane! };
    }
    const access = this.stackAccess(inst);
    if (access?.isLoad && access.address !== undefined) {
      this.slots?.noteOrdinaryLoad(this.frame, access.address, access.dwords);
    }
    evaluate(inst, known, space);
    return inst;
  }

  /** If `body[start]` forces EXEC on for nothing but moves, the index of the instruction that puts it back. */
  private windowEnd(body: readonly Instruction[], start: number): number | undefined {
    const opener = body[start]!;
    if (opener.encoding !== "SOP1" || opener.src0 !== Operand.minusOne || !OPENERS.test(opener.name)) return undefined;
    if (this.slots === undefined) return undefined;
    for (let index = start + 1; index < body.length; index++) {
      const inst = body[index]!;
      if (setsExec(inst, opener.dst)) return index;
      if (setsExec(inst, Operand.minusOne) || isVectorCopy(inst) || inst.name === "s_waitcnt") continue;
      const access = this.stackAccess(inst);
      if (access?.dwords !== 1) break;
      if (access.address === undefined) {
        this.slots.noteUnknownAddress();
        break;
      }
    }
    return undefined;
  }

  private window(opener: Instruction, inside: readonly Instruction[]): Step {
    const moves: WaveMove[] = [];
    let inactiveOnly = opener.name.startsWith("s_xor");
    for (const inst of inside) {
      if (setsExec(inst, Operand.minusOne)) inactiveOnly = false;
      else if (inst.name !== "s_waitcnt") moves.push(this.move(inst, inactiveOnly));
    }
    evaluate(opener, this.known, this.space);
    return { kind: "waveMoves", offset: opener.offset, opener, moves };
  }

  private move(inst: Instruction, inactiveOnly: boolean): WaveMove {
    let [to, from] = [inst.dst, inst.src0];
    const access = this.stackAccess(inst);
    if (access !== undefined) {
      const slot = this.slots!.use(this.frame, access.address!, access.isLoad);
      [to, from] = access.isLoad ? [access.register, slot] : [slot, access.register];
    }
    this.known.bounds?.write(to, UNKNOWN);
    if (inactiveOnly) this.known.forget(to);
    else this.known.setLanes(to, this.known.lanes(from));
    return { to, from, inactiveOnly, spilledLanes: [...this.known.lanes(to).keys()].filter((lane) => lane !== BLANK) };
  }

  private stackAccess(inst: Instruction): StackAccess | undefined {
    if (inst.encoding !== "MUBUF" && inst.encoding !== "SCRATCH") return undefined;
    if (!inst.name.includes("_dword")) return undefined;
    const isLoad = inst.opcode.results.length > 0;
    const dwords = OPERAND_DWORDS[(isLoad ? inst.opcode.results : inst.opcode.sources)[0]!];
    if (inst.encoding === "MUBUF") {
      const { data, offen, idxen, lds, scalarOffset, offset } = bufferFields(inst);
      if (offen || idxen || lds) return undefined;
      // The stack pointer counts the bytes of the whole wave.
      const base = this.known.get(scalarOffset);
      return { register: data, address: this.addressOf(base, this.space.waveSize, offset), isLoad, dwords };
    }
    const { data, result, scalarAddress, offset } = flatFields(inst);
    if (scalarAddress === Operand.null) return undefined;
    const base = this.known.get(scalarAddress === Operand.execHi ? Operand.null : scalarAddress);
    return { register: isLoad ? result : data, address: this.addressOf(base, 1, offset), isLoad, dwords };
  }

  /** A base that rests on the state is no stack pointer. */
  private addressOf(base: Fact, scale: number, offset: number): number | undefined {
    const value = base.reads.length === 0 ? constantOf(base) : undefined;
    return value === undefined ? undefined : value / scale + offset;
  }
}

function setsExec(inst: Instruction, source: number): boolean {
  return inst.dst === Operand.execLo && inst.src0 === source && inst.name.startsWith("s_mov_b");
}

function isVectorCopy(inst: Instruction): boolean {
  return inst.name === "v_mov_b32" && inst.encoding === "VOP1" && inst.extension === "none" && isVgpr(inst.src0);
}
