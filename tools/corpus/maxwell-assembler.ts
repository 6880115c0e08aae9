/** Assembles Maxwell code in the disassembler's syntax, from the decoder's own table. */

import { specialRegisterName } from "../../src/guests/maxwell/isa/choices.js";
import {
  ABSENT,
  allLayouts,
  type Layout,
  type ModifierLayout,
  type OperandLayout,
} from "../../src/guests/maxwell/isa/layout.js";
import { f32ToBits, f64ToBits } from "../../src/ir/bits.js";

export const CONTROL_WORD = 0x001f8000fc0007e0n;

/** Where each label is, and the instruction after the one at hand. */
interface Place {
  labels: ReadonlyMap<string, number>;
  next: number;
}

class Misfit extends Error {}

class Word {
  bits = 0n;

  set(at: number, width: number, value: number): void {
    if (at !== ABSENT) this.bits |= BigInt.asUintN(width, BigInt(value)) << BigInt(at);
    else if (value) throw new Misfit();
  }

  choose({ at, width, topAt, names }: ModifierLayout, name = ""): void {
    const value = names!.indexOf(name);
    if (value < 0) throw new Misfit();
    this.set(at, width, value);
    this.set(topAt, 1, value >> width);
  }
}

function match(pattern: RegExp, text: string): [string, ...(string | undefined)[]] {
  const found = pattern.exec(text);
  if (!found) throw new Misfit();
  return found.slice(1) as [string];
}

const registerNumber = (name?: string): number => (name === "RZ" || name === undefined ? 255 : Number(name.slice(1)));
const predicateNumber = (name: string): number => (name === "PT" ? 7 : Number(name.slice(1)));
const integer = (text = "0"): number => (text.startsWith("-") ? -Number(text.slice(1)) : Number(text));

function specialRegister(text: string): number {
  for (let index = 0; index < 256; index++) if (`SR_${specialRegisterName(index)}` === text) return index;
  throw new Misfit();
}

function encodeAddress(word: Word, layout: OperandLayout, text: string): void {
  const prefix = { "[": "", "a[": "a" }[layout.bracket!] ?? String.raw`c\[(?:\w+)]`;
  const [register, offset] = match(new RegExp(String.raw`^${prefix}\[(R\w+)?\+?(-?\w+)?]$`), text);
  if (layout.bracket !== "k[") word.set(8, 8, registerNumber(register));
  if (text[0] === "c") word.set(36, 5, Number(match(/^c\[(\w+)]/, text)[0]));
  word.set(layout.at, layout.width, integer(offset) / layout.scale);
}

function encodeShort(word: Word, value: number): void {
  word.set(20, 19, value);
  word.set(56, 1, (value >> 19) & 1);
}

function encodeSource(word: Word, layout: OperandLayout, text: string, place: Place): void {
  const { source, at, width } = layout;
  const number = (): number => integer(match(/^(-?\d[\w.+-]*)$/, text)[0]);
  if (layout.bracket) encodeAddress(word, layout, text);
  else if (source === "R") word.set(at, 8, registerNumber(match(/^(R\w+)$/, text)[0]));
  else if (source === "P") word.set(at, 3, predicateNumber(match(/^(P\w)$/, text)[0]));
  else if (source === "SR") word.set(at, 8, specialRegister(text));
  else if (source === "T") word.set(20, 24, (place.labels.get(text) ?? number()) - place.next);
  else if (source === "U" || source === "S") word.set(at, width, number());
  else if (source === "F") word.set(at, 32, f32ToBits(number()));
  else if (source === "Bi") encodeShort(word, number());
  else if (source === "Bf") encodeShort(word, f32ToBits(number()) >>> 12);
  else if (source === "Bd") encodeShort(word, Number(f64ToBits(number()) >> 44n));
  else if (source === "Bh") encodeShort(word, (((number() >>> 22) << 10) | ((number() >> 6) & 0x3ff)) >>> 0);
  else {
    const [bank, offset] = match(/^c\[(\w+)]\[(\w+)]$/, text);
    word.set(34, 5, Number(bank));
    word.set(20, 14, Number(offset) / 4);
  }
}

function encodeOperand(word: Word, layout: OperandLayout, text: string, place: Place): void {
  if (layout.otherwise) {
    const isFirst = layout.bracket ? text[0] === "c" : (layout.source === "R") === /^R/.test(text);
    if (!isFirst) {
      encodeOperand(word, layout.otherwise, text, place);
      return;
    }
    word.set(layout.whenAt, 1, 1);
  }
  const [invert, negate, bar, body = "", part] = match(/^([!~])?(-(?!\d))?(\|)?(.*?)\|?(?:\.([BHF]\d\w*))?$/, text);
  word.set(layout.invertAt, 1, Number(Boolean(invert)));
  word.set(layout.negateAt, 1, Number(Boolean(negate)));
  word.set(layout.absoluteAt, 1, Number(Boolean(bar)));
  if (layout.part) word.choose(layout.part, part ?? layout.part.silent);
  else if (part) throw new Misfit();
  encodeSource(word, layout, body, place);
}

/** Modifiers come in the table's order. */
function encodeModifiers(word: Word, layout: Layout, written: string): void {
  let rest = written;
  const take = (name: string): boolean => {
    const present = `${rest}.`.startsWith(`.${name}.`);
    if (present) rest = rest.slice(name.length + 1);
    return present;
  };
  for (const modifier of layout.modifiers.values()) {
    if (modifier.names)
      word.choose(modifier, modifier.names.toSorted((a, b) => b.length - a.length).find(take) ?? modifier.silent);
    else if (modifier.at !== ABSENT) word.set(modifier.at, 1, Number(take(modifier.key)));
    else if (!take(modifier.key)) throw new Misfit();
  }
  if (rest) throw new Misfit();
}

function encode(line: string, place: Place): bigint {
  const [inverted, guard = "PT", mnemonic, modifiers = "", list] = match(/^(?:@(!)?(P\w) )?(\w+)(\S*) ?(.*)$/, line);
  const operands = list ? list.split(", ") : [];
  for (const layout of allLayouts().filter(
    (each) => each.mnemonic === mnemonic && each.operands.length === operands.length,
  )) {
    const word = new Word();
    try {
      word.set(48, 16, layout.opcode);
      if (layout.predicated) word.set(16, 4, predicateNumber(guard) | (inverted ? 8 : 0));
      encodeModifiers(word, layout, modifiers);
      for (const [index, operand] of layout.operands.entries()) encodeOperand(word, operand, operands[index]!, place);
      return word.bits;
    } catch (error) {
      if (!(error instanceof Misfit)) throw error;
    }
  }
  throw new Error(`No layout fits "${line}".`);
}

/** The offset of the instruction with this index. */
export function offsetOf(index: number): number {
  return 32 * Math.floor(index / 3) + 8 * (1 + (index % 3));
}

/** Instructions are parted by lines or semicolons, and `name:` labels the next. */
export function assembleMaxwell(source: string): Uint8Array {
  const labels = new Map<string, number>();
  const lines: string[] = [];
  for (const statement of source.replace(/\/\/.*/g, "").split(/[\n;]/)) {
    const [label, line] = match(/^\s*(?:(\w+):)?\s*(.*?)\s*$/, statement);
    if (label) labels.set(label, offsetOf(lines.length));
    if (line) lines.push(line.replace(/\s+/g, " "));
  }
  const words = new BigUint64Array(4 * Math.ceil(lines.length / 3)).map((_, index) => (index % 4 ? 0n : CONTROL_WORD));
  for (const [index, line] of lines.entries())
    words[offsetOf(index) / 8] = encode(line, { labels, next: offsetOf(index) + 8 });
  return new Uint8Array(words.buffer);
}
