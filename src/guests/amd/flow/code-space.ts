/** Where the code lies, the memory around it, and which words of those the flow graph rests on. */

import { type Chain, chainTo, guestAddress, type ReadWord } from "../../../host/origins.js";
import { CodeField } from "../../../host/reflection.js";
import { ADDRESS_SPACE } from "../../state.js";
import type { Decoder } from "../isa/decode.js";
import type { Instruction } from "../isa/instruction.js";
import type { AmdState } from "../state.js";
import { transferOf } from "./code-map.js";
import { constant, constantOf, type Fact, UNKNOWN } from "./facts.js";

export class CodeSpace {
  readonly codeAddress: number;
  /** Stands for the code's address, in what would be otherwise if the code lay elsewhere. */
  readonly placement: Fact;
  private readonly relied = new Set<ReadWord>();
  /** One object for each word, so that a loop finds nothing new in reading it again. */
  private readonly words = new Map<string, Fact>();

  constructor(
    private readonly decoder: Decoder,
    private readonly state: AmdState,
    readonly waveSize: number,
  ) {
    this.codeAddress = state.codeAddress ?? 0;
    const reads = [this.codeAddress, this.codeAddress / 2 ** 32].map((value, half): ReadWord => {
      const word = half ? "codeAddress.high" : "codeAddress.low";
      return { field: CodeField.address, origin: { op: "host", word }, value: value >>> 0, mask: half ? 0xffff : -1 };
    });
    this.placement = { ...constant(0), reads };
  }

  /** The shorter way round the address space, so that code before the file has a negative offset. */
  offsetOf(address: number): number {
    return ((address - this.codeAddress + 1.5 * ADDRESS_SPACE) % ADDRESS_SPACE) - ADDRESS_SPACE / 2;
  }

  isInFile(offset: number): boolean {
    return offset >= 0 && offset < this.decoder.byteLength;
  }

  /** The two halves of the address of a byte of the code. */
  programCounter(offset: number): Fact[] {
    const address = (this.codeAddress + offset + ADDRESS_SPACE) % ADDRESS_SPACE;
    return [address, address / 2 ** 32].map((half) => ({ ...constant(half), isRelative: true }));
  }

  stateWord(origin: Chain, value: number): Fact {
    const key = JSON.stringify(origin) + value;
    const fact = this.words.get(key) ?? {
      ...constant(value),
      reads: [{ field: CodeField.target, origin, value }],
      origin,
    };
    this.words.set(key, fact);
    return fact;
  }

  /** What it takes for a pointer to lead to `offset`. The file moves with the program counter, and all else stays. */
  leadsTo(low: Fact, high: Fact, offset: number): Fact[] {
    const isSafe = this.isInFile(offset) ? low.isRelative : low.isRelative === false && high.isRelative === false;
    return isSafe ? [low, high] : [low, high, this.placement];
  }

  /** The word at a pointer, plus `index` and `distance`. */
  load(low: Fact, high: Fact, index: Fact, distance: number): Fact {
    const [lowBits, highBits, added] = [low, high, index].map(constantOf);
    if (lowBits === undefined || highBits === undefined || added === undefined) return UNKNOWN;
    const step = added + distance - ((lowBits + added + distance) & 3);
    const address = guestAddress(lowBits, highBits, step);
    const offset = this.offsetOf(address);
    const value = this.decoder.word(offset);
    const isVariable = this.state.kernel?.mutableRanges.some(([start, end]) => offset >= start && offset < end);
    if (value === undefined || isVariable) return UNKNOWN;
    const because = (from: Fact[]): Fact => ({ ...constant(value, [index, ...from]), isRelative: false });
    if (this.isInFile(offset)) return because(this.leadsTo(low, high, offset));
    // Games move their tables from draw to draw, so what counts is the word at the end of the chain.
    const [lowChain, highChain] = [low, high].map(chainOf);
    if (lowChain && highChain && lowBits % 4 === 0) {
      const word = this.stateWord({ op: "load", low: lowChain, high: highChain, offset: step }, value);
      return index.reads.length === 0 ? word : because([word]);
    }
    return because([this.stateWord(chainTo(address), value), ...this.leadsTo(low, high, offset)]);
  }

  startOver(): void {
    this.relied.clear();
  }

  relyOn(facts: readonly Fact[]): void {
    for (const { reads } of facts) for (const word of reads) this.relied.add(word);
  }

  /** All that was relied on, and then the code that lies outside the file. `instructions` are in order. */
  wordsBuiltIn(instructions: readonly Instruction[]): ReadWord[] {
    const outside = instructions.filter(({ offset, end }) => !this.isInFile(offset) || !this.isInFile(end - 1));
    if (outside.length > 0 && instructions.some((inst) => this.tiesOutsideToFile(inst))) this.relyOn([this.placement]);
    const words = [...this.relied];
    for (const inst of outside) {
      for (let offset = inst.offset; offset < inst.end; offset += 4) {
        const origin = chainTo((this.codeAddress + offset + ADDRESS_SPACE) % ADDRESS_SPACE);
        if (!this.isInFile(offset)) words.push({ field: CodeField.code, origin, value: this.decoder.word(offset)! });
      }
    }
    return words;
  }

  /** The output finds the program counter from the file's address, also in code that lies elsewhere. */
  private tiesOutsideToFile(inst: Instruction): boolean {
    const isInside = this.isInFile(inst.offset);
    if (!isInside && /^s_(getpc|swappc|call)_b64$/.test(inst.name)) return true;
    const transfer = transferOf(inst.opcode);
    const crosses = (offset: number): boolean => this.isInFile(offset) !== isInside;
    if (transfer === "end" || transfer === "indirectJump") return false;
    return (
      (inst.opcode.sources.includes("label") && crosses(inst.target)) || (transfer !== "jump" && crosses(inst.end))
    );
  }
}

function chainOf(fact: Fact): Chain | undefined {
  const isLiteral = fact.reads.length === 0 && fact.isRelative === false;
  return fact.origin ?? (isLiteral ? { op: "constant", value: fact.bound } : undefined);
}
