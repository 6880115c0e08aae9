/** Puts code into the files that emulators and tools write, from their layouts and not from our readers. */

import { wordsOf } from "./bytes.js";
import { cached, compiling, readBytes } from "./cache.js";
import { versionStamp } from "./programs.js";

export const digits = (value: number, length: number): string => value.toString(16).padStart(length, "0");

/** An object file from LLVM's assembler, with its sections, symbols and relocations. */
export function assembleObject(source: string, cpu = "gfx1030"): Uint8Array {
  const command = ["llvm-mc-19", "-triple=amdgcn", `-mcpu=${cpu}`, "-filetype=obj", "code.s", "-o", "code.o"];
  const inputs = [versionStamp("llvm-mc-19"), source, cpu];
  return readBytes(cached("llvm-mc-object", inputs, compiling({ "code.s": source }, command)), "code.o");
}

type Registers = Record<number, number>;

interface Ps5Shader {
  type: number;
  code: Uint8Array;
  sh?: Registers;
  context?: Registers;
  inputs?: number[];
  outputs?: number[];
  specials?: number[];
  scratchDwords?: number;
}

export function ps5Header(shader: Ps5Shader): Buffer {
  const { type, code, sh = {}, context = {}, inputs = [], outputs = [], specials = [], scratchDwords = 0 } = shader;
  const pairs = (registers: Registers): number[] => Object.entries(registers).flat().map(Number);
  const header = Buffer.alloc(0x400);
  let end = 0x60;
  const append = (field: number, words: number[]): void => {
    if (words.length > 0) header.writeBigInt64LE(BigInt(end - field), field);
    for (const word of words) end = header.writeUInt32LE(word, end);
  };
  append(0x18, pairs(context));
  append(0x20, pairs(sh));
  append(0x28, specials);
  append(0x30, inputs);
  append(0x38, outputs);
  header.writeUInt32LE(0x34333231, 0);
  header.writeUInt32LE(0x18, 4);
  header.writeUInt32LE(end, 0x40);
  header.writeUInt32LE(code.length, 0x44);
  header.writeUInt32LE(inputs.length, 0x50);
  header.writeUInt16LE(scratchDwords, 0x54);
  header.writeUInt16LE(outputs.length, 0x56);
  header.writeUInt16LE(4 * specials.length, 0x58);
  header.set([type, Object.keys(context).length, Object.keys(sh).length], 0x5a);
  return header.subarray(0, end);
}

export function ps5Package(header: Uint8Array, code: Uint8Array): Uint8Array {
  const section = (name: string, bytes: Uint8Array): string => `.section ${name}\n.byte ${[...bytes].join(",")}\n`;
  return assembleObject(section(".shader_header", header) + section(".shader_text", code), "gfx1013");
}

/** Two words a row, which need not be one instruction: the reader takes only the words. */
export function sharpEmuListing(code: Uint8Array): string {
  const words = [...wordsOf(code)].map((word) => digits(word, 8).toUpperCase());
  const rows = words.flatMap((_, i) =>
    i % 2 ? [] : `0x${digits(4 * i, 4)} ${words.slice(i, i + 2).join("_")} Opcode v0, 0x1`,
  );
  return ["address=0x0000000801234500", "pc words opcode operands", ...rows, ""].join("\n");
}

/** A graphics program's code starts with its header. */
export function dksh(programs: { type: number; code: Uint8Array; bank?: Uint8Array; stageData?: number[] }[]): Buffer {
  const control = Buffer.alloc(256);
  const sections: Buffer[] = [];
  const place = (bytes: Uint8Array, lead: number): number => {
    const start = sections.reduce((sum, section) => sum + section.length, 0);
    sections.push(Buffer.concat([Buffer.alloc(lead), bytes], Math.ceil((lead + bytes.length) / 256) * 256));
    return start + lead;
  };
  for (const [i, { type, code, bank = new Uint8Array(), stageData = [] }] of programs.entries()) {
    const words = [type, place(code, type === 5 ? 0 : 0x30), 32, place(bank, 0), bank.length, 0, ...stageData];
    for (const [j, word] of words.entries()) control.writeUInt32LE(word, 24 + 64 * i + 4 * j);
  }
  const code = Buffer.concat(sections);
  control.write("DKSH");
  for (const [j, word] of [24, control.length, code.length, 24, programs.length].entries())
    control.writeUInt32LE(word, 4 + 4 * j);
  return Buffer.concat([control, code]);
}
