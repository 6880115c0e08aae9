/** The parts of SPIR-V's binary form that readers and writers share. */

export const MAGIC = 0x07230203;
export const HEADER_WORDS = 5;

/** The most words in one instruction: its word count has 16 bits. */
export const MAX_INSTRUCTION_WORDS = 0xffff;

/** The specification's limit on the id bound. */
export const MAX_ID_BOUND = 0x3fffff;

export function versionWord(major: number, minor: number): number {
  return (major << 16) | (minor << 8);
}

const NOT_ASCII = /[^ -~]/;
const UTF8 = new TextDecoder("utf-8", { ignoreBOM: true });

/** A literal string: UTF-8, ended by a zero byte, with the first byte lowest in each word. */
export function encodeString(text: string): number[] {
  const bytes = NOT_ASCII.test(text) ? new TextEncoder().encode(text) : undefined;
  const length = (bytes ?? text).length;
  const words: number[] = [];
  for (let i = 0, word = 0; i <= length; i++) {
    if (i < length) word |= (bytes ? bytes[i]! : text.charCodeAt(i)) << (8 * (i & 3));
    if (i < length && (i & 3) < 3) continue;
    words.push(word >>> 0);
    word = 0;
  }
  return words;
}

/** The index just past the string that starts at `start`, or -1 where no terminator comes before `limit`. */
export function stringEnd(words: ArrayLike<number>, start: number, limit: number): number {
  for (let at = start; at < limit; at++) {
    if (words[at]! >>> 24 === 0) return at + 1;
  }
  return -1;
}

export function decodeString(words: ArrayLike<number>, start: number): string {
  const bytes: number[] = [];
  for (let i = 4 * start; i < 4 * words.length; i++) {
    const byte = (words[i >> 2]! >>> (8 * (i & 3))) & 0xff;
    if (byte === 0) break;
    bytes.push(byte);
  }
  return UTF8.decode(new Uint8Array(bytes));
}
