/** The guest's code as flow recovery reads it: the shader's own file, and libraries that it calls in guest memory. */

import { type Assumption, assume } from "../../host/assumptions.js";
import { chainTo, type ReadWord } from "../../host/origins.js";
import { CodeField } from "../../host/reflection.js";
import { hex } from "../../support/bytes.js";
import { badInput } from "../../support/errors.js";
import { MAXWELL_ASSUMED } from "./assumptions.js";
import { BUNDLE_BYTES, decode, INSTRUCTION_BYTES, type Instruction } from "./isa/instruction.js";
import type { MaxwellState } from "./state.js";

/** Code outside the file lies at this position plus its address. Absolute targets have 32 bits. */
export const FOREIGN = 2 ** 32;

const PREALLOCATED = 1 << 17;

/** A position is an offset in the file, or `FOREIGN` plus an address. */
export class Program {
  /** Some of the targets that flow follows may be none, so a way on which the control stack underflows is no error. */
  hasGuessedTargets = false;
  /** What has been read beyond the file. */
  readonly specialized: ReadWord[] = [];
  private readonly view: DataView;
  private readonly own: (Instruction | undefined)[];
  private readonly foreign = new Map<number, Instruction>();

  /** `start` is the offset of the first control word. */
  constructor(
    private readonly bytes: Uint8Array,
    readonly start: number,
    readonly state: MaxwellState,
  ) {
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    this.own = new Array(Math.min(bytes.length >> 3, PREALLOCATED));
  }

  /** The position of the instruction at or after `position`: a target may name the control word before it. */
  align(position: number): number {
    const fromStart = position >= FOREIGN ? position : position - this.start;
    return (fromStart & (BUNDLE_BYTES - 1)) === 0 ? position + INSTRUCTION_BYTES : position;
  }

  after(instruction: Instruction): number {
    return this.align(instruction.offset + INSTRUCTION_BYTES);
  }

  /** The instruction after one that flow runs through. */
  next(instruction: Instruction): Instruction {
    instruction.following ??= this.fetch(this.after(instruction));
    return instruction.following;
  }

  /** The instruction of the file at an aligned position, or `undefined` where there is none. */
  peek(position: number): Instruction | undefined {
    if (position < this.start || position + INSTRUCTION_BYTES > this.bytes.length) return undefined;
    const index = (position - this.start) >> 3;
    this.own[index] ??= decodeAt(this.view, position, position);
    return this.own[index];
  }

  /** The instruction at an aligned position that flow reaches. */
  fetch(position: number): Instruction {
    if (position >= FOREIGN) return this.fetchForeign(position);
    const instruction = this.peek(position);
    if (instruction) return instruction;
    if (position + INSTRUCTION_BYTES > this.bytes.length) {
      throw badInput("the code runs past the end of the file without an EXIT", {
        offset: this.bytes.length,
        advice: "Dump the whole shader. Blocks may follow its first EXIT.",
      });
    }
    throw badInput(`${wordText(this.view, position)} is not a Maxwell instruction`, {
      offset: position,
      advice: "Check that this is Maxwell code, and that `header` says whether a program header comes before it.",
    });
  }

  /** The position that lies `distance` bytes after the word that follows `from`. */
  relative(from: Instruction, distance: number): number {
    const position = from.offset + INSTRUCTION_BYTES + distance;
    const inside =
      from.offset >= FOREIGN ? position >= FOREIGN : position >= this.start && position < this.bytes.length;
    if (inside && distance % INSTRUCTION_BYTES === 0) return this.align(position);
    throw badInput(`the target ${hex(position)} is ${inside ? "not an instruction's start" : "outside the code"}`, {
      ...whereIs(from),
      advice: "Dump the whole shader, with the functions that it calls.",
    });
  }

  /** The position of an address in the guest's code segment. */
  absolute(from: Instruction, address: number): number {
    const { codeAddress, readMemory } = this.state;
    const offset = address - (codeAddress ?? Number.NaN);
    if (address % INSTRUCTION_BYTES !== 0) {
      throw badInput(`the target ${hex(address)} is not an instruction's start`, whereIs(from));
    }
    if (codeAddress !== undefined) this.relyOnAddress(codeAddress);
    if (offset >= this.start && offset < this.bytes.length) return this.align(offset);
    if (readMemory?.(address, INSTRUCTION_BYTES)) return this.align(FOREIGN + address);
    throw badInput(`the code at the absolute address ${hex(address)} was not given`, {
      ...whereIs(from),
      advice: "Add the library to `memory` at its address, or give `codeAddress` if the target lies in this file.",
    });
  }

  /** Where the file lies in the code segment. */
  ownAddress(assumptions: Assumption[], reason: string): number {
    const address = this.state.codeAddress ?? assume(assumptions, MAXWELL_ASSUMED.codeAddress, 0, reason);
    this.relyOnAddress(address);
    return address;
  }

  /** The word of a bank that says where a jump goes, which the output is then built for. */
  target(bank: number, offset: number): number | undefined {
    const bytes = this.state.readConstantBank?.(bank, offset, 4);
    const value = bytes && new DataView(bytes.buffer, bytes.byteOffset, 4).getInt32(0, true);
    if (value !== undefined)
      this.specialized.push({ field: CodeField.target, origin: { op: "bank", bank, offset }, value });
    return value;
  }

  private relyOnAddress(value: number): void {
    this.specialized.push({ field: CodeField.address, origin: { op: "host", word: "codeAddress.low" }, value });
  }

  private fetchForeign(position: number): Instruction {
    const known = this.foreign.get(position);
    if (known) return known;
    const address = position - FOREIGN;
    const bytes = this.state.readMemory?.(address, INSTRUCTION_BYTES);
    const instruction = bytes && decodeAt(new DataView(bytes.buffer, bytes.byteOffset, bytes.length), 0, position);
    if (!instruction) {
      throw badInput(`called code reaches ${hex(address)}, where \`memory\` holds no instruction`, {
        advice: "Add the whole library to `memory`, at the address that the guest loaded it.",
      });
    }
    this.foreign.set(position, instruction);
    for (const [index, value] of [instruction.low, instruction.high].entries()) {
      this.specialized.push({ field: CodeField.code, origin: chainTo(address + 4 * index), value });
    }
    return instruction;
  }
}

function decodeAt(view: DataView, at: number, position: number): Instruction | undefined {
  return decode(view.getUint32(at, true), view.getUint32(at + 4, true), position);
}

/** A 64-bit word as sixteen digits. */
export function wordText(view: DataView, at: number): string {
  return view.getBigUint64(at, true).toString(16).padStart(16, "0");
}

/** What an error says of the instruction at fault. Foreign code has no offset in the file. */
export function whereIs({ offset, mnemonic }: Instruction): { offset?: number; instruction: string } {
  return offset < FOREIGN ? { offset, instruction: mnemonic } : { instruction: mnemonic };
}
