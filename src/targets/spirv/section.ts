/** Growing runs of words, one for each section of a module. */

import { opcodeName } from "../../spirv-binary/grammar.js";
import { encodeString, MAX_INSTRUCTION_WORDS } from "../../spirv-binary/words.js";
import { pastLimit } from "../../support/errors.js";
import { intTable } from "../../support/tables.js";

const NO_WORDS = intTable(0);

export class Section {
  length = 0;
  private words = NO_WORDS;
  private instructionStart = 0;

  /** `expected` is a guess at its length. */
  constructor(private readonly expected = 32) {}

  /** Starts an instruction. `word` adds its operands and `end` completes it. */
  begin(opcode: number): void {
    this.instructionStart = this.length;
    this.word(opcode);
  }

  word(value: number): void {
    if (this.length === this.words.length) this.grow();
    this.words[this.length++] = value;
  }

  private grow(): void {
    const larger = intTable(Math.max(2 * this.length, this.expected));
    if (this.length > 0) larger.set(this.words);
    this.words = larger;
  }

  all(values: readonly number[]): void {
    for (let i = 0; i < values.length; i++) this.word(values[i]!);
  }

  end(): void {
    const count = this.length - this.instructionStart;
    const opcode = this.words[this.instructionStart]!;
    if (count > MAX_INSTRUCTION_WORDS) {
      throw pastLimit(`an ${opcodeName(opcode)} needs ${count} words, and SPIR-V allows ${MAX_INSTRUCTION_WORDS}`);
    }
    this.words[this.instructionStart] = (count << 16) | opcode;
  }

  addWord(opcode: number, operand: number): void {
    this.word((2 << 16) | opcode);
    this.word(operand);
  }

  /** A literal string. Plain ones need no list of their words. */
  string(text: string): void {
    const start = this.length;
    let word = 0;
    for (let i = 0; i < text.length; i++) {
      if (text.charCodeAt(i) > 0x7f) {
        this.length = start;
        this.all(encodeString(text));
        return;
      }
      word |= text.charCodeAt(i) << (8 * (i & 3));
      if ((i & 3) < 3) continue;
      this.word(word);
      word = 0;
    }
    this.word(word);
  }

  /** The operands may come in several runs. */
  add(opcode: number, operands: readonly number[], more?: readonly number[], rest?: readonly number[]): void {
    this.begin(opcode);
    this.all(operands);
    if (more !== undefined) this.all(more);
    if (rest !== undefined) this.all(rest);
    this.end();
  }

  copyTo(target: Uint32Array, at: number): void {
    if (this.length > 64) target.set(this.words.subarray(0, this.length), at);
    else for (let i = 0; i < this.length; i++) target[at + i] = this.words[i]!;
  }
}

/** A module under construction: its ids, and its sections in the order that SPIR-V prescribes. */
export class Sections {
  bound = 1;
  readonly inOrder: Section[] = [];
  readonly requirements = this.section();
  readonly imports = this.section();
  readonly memoryModel = this.section();
  readonly entryPoints = this.section();
  readonly modes = this.section();
  readonly sources = this.section();
  readonly names = this.section(128);
  readonly processes = this.section();
  readonly annotations = this.section(256);
  readonly declarations = this.section(512);
  readonly code: Section;

  /** `codeWords` is a guess. */
  constructor(codeWords: number) {
    this.code = this.section(codeWords);
  }

  newId(): number {
    return this.bound++;
  }

  private section(expected?: number): Section {
    const section = new Section(expected);
    this.inOrder.push(section);
    return section;
  }
}
