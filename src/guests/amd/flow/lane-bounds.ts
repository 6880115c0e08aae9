/**
 * Bounds on VGPRs, for a jump whose index is brought into range there. A vector write leaves the lanes that are off as
 * they were, so a bound holds only in the lanes of a mask, and follows that mask from register to register.
 *
 *   v_min_u32 v4, s8, 2             v4 ≤ 2 in exec
 *   s_and_saveexec s[10:11], vcc    v4 ≤ 2 in exec and in s[10:11]
 *   v_readfirstlane s12, v4         s12 ≤ 2
 */

import { SdwaPart, sdwaSourcePart } from "../isa/fields.js";
import { bits, type Instruction } from "../isa/instruction.js";
import { byOpcode } from "../isa/opcode.js";
import { isVgpr, Operand } from "../isa/operands.js";
import { writesExec, writtenRegisters } from "../isa/writes.js";
import { applied, atMost, compared, constant, either, type Fact, operationOf, UNKNOWN } from "./facts.js";
import type { Known } from "./known.js";

/** What holds of each VGPR in the lanes of one mask. */
type Bounds = ReadonlyMap<number, Fact>;

const NONE: Bounds = new Map();
const operationFor = byOpcode(({ name }) => operationOf(name));
const MASK_LOGIC = /^s_(mov|and|andn1|andn2|or|xor)_(saveexec_|wrexec_)?b(32|64)$/;

/** The active lanes that a mask lacks are named as the mask is, plus this. */
const FAILED = 0x1000;

export class LaneBounds {
  constructor(
    private readonly waveSize: number,
    /** By the first register of the mask. */
    private readonly masks = new Map<number, Bounds>(),
  ) {}

  copy(): LaneBounds {
    return new LaneBounds(this.waveSize, new Map(this.masks));
  }

  /** Keeps only what also holds in `other`, and says whether anything was lost. */
  meet(other: LaneBounds): boolean {
    let changed = false;
    for (const [mask, ours] of this.masks) {
      const both = union(ours, other.in(mask));
      this.masks.set(mask, both);
      changed ||= [...ours].some(([register, fact]) => both.get(register) !== fact);
    }
    return changed;
  }

  /** Where VCC is 0, its compare has failed in every active lane. */
  noteVccIsZero(): void {
    this.masks.set(Operand.execLo, intersection(this.in(Operand.execLo), this.in(Operand.vccLo + FAILED)));
  }

  /** What holds of an operand in the active lanes. */
  source(inst: Instruction, index: number, known: Known): Fact {
    if (index >= inst.opcode.sources.length) return constant(0);
    const operand = inst.source(index);
    if (inst.neg || inst.abs || inst.opSel || inst.extension.startsWith("dpp")) return UNKNOWN;
    const part = inst.extension === "sdwa" && index < 2 ? sdwaSourcePart(inst, index) : SdwaPart.dword;
    if (part !== SdwaPart.dword) {
      const isSigned = bits(inst.word1, 19 + 8 * index, 1) === 1;
      return isSigned ? UNKNOWN : atMost(part < SdwaPart.word0 ? 0xff : 0xffff, []);
    }
    if (operand === Operand.literal) return constant(inst.literal);
    return isVgpr(operand) ? (this.in(Operand.execLo).get(operand) ?? UNKNOWN) : known.get(operand);
  }

  /** Moves past an instruction, with `known` as it is before that. */
  step(inst: Instruction, known: Known): void {
    const masks = this.masksMadeBy(inst, known);
    const result = inst.encoding.startsWith("VOP") ? this.resultOf(inst, known) : loadedBound(inst);
    if (writesExec(inst)) this.forgetMask(Operand.execLo);
    for (const { first, count } of writtenRegisters(inst, this.waveSize)) {
      for (let register = first; register < first + count; register++) {
        if (isVgpr(register)) this.write(register, count === 1 ? result : UNKNOWN);
        else this.forgetMask(register);
      }
    }
    for (const [mask, bounds] of masks) this.masks.set(mask, bounds);
  }

  /** Of a VGPR that the active lanes write, or with `UNKNOWN` of one that any lane does. */
  write(register: number, fact: Fact): void {
    this.masks.set(Operand.execLo, this.in(Operand.execLo));
    for (const [mask, bounds] of this.masks) {
      const before = bounds.get(register) ?? UNKNOWN;
      const after = mask === Operand.execLo ? fact : either(before, fact);
      if (after !== before) this.masks.set(mask, new Map(bounds).set(register, after));
    }
  }

  forgetMask(register: number): void {
    for (const mask of this.masks.keys()) {
      const overlaps = register >= mask % FAILED && register < (mask % FAILED) + this.waveSize / 32;
      if (overlaps || (mask >= FAILED && register >= Operand.execLo)) this.masks.delete(mask);
    }
  }

  private in(mask: number): Bounds {
    return this.masks.get(mask) ?? NONE;
  }

  private resultOf(inst: Instruction, known: Known): Fact {
    const writesPart = inst.extension === "sdwa" && bits(inst.word1, 8, 3) !== SdwaPart.dword;
    if (inst.clamp || writesPart || inst.extension.startsWith("dpp")) return UNKNOWN;
    const [a, b, c] = [0, 1, 2].map((index) => this.source(inst, index, known)) as [Fact, Fact, Fact];
    if (inst.name === "v_mov_b32") return a;
    if (inst.name === "v_cndmask_b32") {
      const within = (mask: number, operand: number, fact: Fact): Fact =>
        tighter(fact, (inst.extension === "none" && !inst.neg && !inst.abs && this.in(mask).get(operand)) || UNKNOWN);
      return either(within(inst.src2 + FAILED, inst.src0, a), within(inst.src2, inst.src1, b));
    }
    const operation = operationFor(inst.opcode);
    if (operation === undefined) return UNKNOWN;
    const third = inst.name === "v_bfe_u32" ? applied(operationOf("v_and_b32")!, [c, constant(31), constant(0)]) : c;
    return applied(operation, inst.name.includes("rev_") ? [b, a, third] : [a, b, third]);
  }

  private masksMadeBy(inst: Instruction, known: Known): [mask: number, bounds: Bounds][] {
    const exec = this.in(Operand.execLo);
    if (inst.name.startsWith("v_cmp")) {
      const where = (holds: boolean): Bounds => {
        const sides = compared(inst.name, holds, this.source(inst, 0, known), this.source(inst, 1, known));
        const bounded = sides.map((fact, index) => [inst.source(index), fact] as const);
        return inst.extension === "none" ? new Map([...exec, ...bounded.filter(([operand]) => isVgpr(operand))]) : exec;
      };
      if (inst.dst === Operand.execLo) return [[inst.dst, where(true)]];
      return [false, true].map((holds) => [holds ? inst.dst : inst.dst + FAILED, where(holds)]);
    }
    const [, logic, form, width] = MASK_LOGIC.exec(inst.name) ?? [];
    if (Number(width) !== this.waveSize) return [];
    const [x, y] = [inst.src0, form ? Operand.execLo : inst.src1];
    const made = this.combined(logic!, x, y);
    if (form) {
      return [
        [inst.dst, form === "saveexec_" ? exec : made],
        [Operand.execLo, made],
      ];
    }
    // `s_and vcc, exec, vcc` leaves the same lanes out.
    const keepsFailed = logic === "and" && [x, y].includes(Operand.execLo) && inst.dst !== Operand.execLo;
    const failed = keepsFailed ? this.in((x === Operand.execLo ? y : x) + FAILED) : NONE;
    return [
      [inst.dst, made],
      [inst.dst + FAILED, failed],
    ];
  }

  private combined(logic: string, x: number, y: number): Bounds {
    const without = (kept: number, dropped: number): Bounds =>
      intersection(this.in(kept), kept === Operand.execLo ? this.in(dropped + FAILED) : NONE);
    if (logic === "mov") return this.in(x);
    if (logic === "andn1") return without(y, x);
    if (logic === "andn2") return without(x, y);
    return (logic === "and" ? intersection : union)(this.in(x), this.in(y));
  }
}

function loadedBound({ name }: Instruction): Fact {
  return /(_load_ubyte|_read_u8)$/.test(name) ? atMost(0xff, []) : UNKNOWN;
}

function tighter(a: Fact, b: Fact): Fact {
  return (b.choices?.length ?? b.bound + 1) < (a.choices?.length ?? a.bound + 1) ? b : a;
}

/** In the lanes that are in both masks. */
function intersection(a: Bounds, b: Bounds): Bounds {
  return new Map([...a, ...[...b].map(([key, fact]) => [key, tighter(a.get(key) ?? UNKNOWN, fact)] as const)]);
}

/** In the lanes that are in either. */
function union(a: Bounds, b: Bounds): Bounds {
  return a === b ? a : new Map([...a].map(([key, fact]) => [key, either(fact, b.get(key) ?? UNKNOWN)]));
}
