/**
 * Machine code pasted as text: bytes, or little-endian words of 32 or 64 bits.
 *
 *   BF810000 7E000280          0x00, 0x00, 0x81, 0xbf          0010: 00 00 81 bf  |....|
 */

import { bytesFromHex, concatBytes, hex } from "../support/bytes.js";
import { badInput, type WaveliftError } from "../support/errors.js";
import { linesOf } from "./text.js";

interface Token {
  digits: string;
  prefixed: boolean;
}

interface Row {
  line: number;
  address?: number;
  /** Its address ends in a colon. */
  labelled: boolean;
  tokens: Token[];
}

const LONGEST_DUMP_LINE = 256;
/** A semicolon may also separate numbers, so it starts a comment only before a word. */
const COMMENT = /\/\*[\s\S]*?(\*\/|$(?![\s\S]))|(\/\/|#|^[ \t]*(;|```)|; *[a-f]*[g-z]).*/gim;
const NUMBER = /^(0x)?([0-9a-f]+)(?:u?l{0,2}|h)$/i;
/** It may be an address, or the name of a listing's first block. */
const LONE_LABEL = /^\s*\w+:\s*$/;
const SEPARATORS = /[\s,;_[\]"']+/;

/** Whether the text starts as hex does. A later line may still be wrong, which `readHexText` reports. */
export function isHexText(head: string): boolean {
  const first = codeLines(head).find((line) => /\w/.test(line) && !LONE_LABEL.test(line));
  return first !== undefined && readRow(first, 0) !== undefined;
}

/** What is wrong with a text that starts with a typo, and is otherwise hex. */
export function typoInHex(head: string): string | undefined {
  const lines = codeLines(head);
  const letters = lines.join(" ").replace(/0x|[\s,;:]/gi, "");
  const isNearly = /\d/.test(letters) && 4 * letters.replace(/[\da-f]/gi, "").length <= letters.length;
  const index = isNearly ? lines.findIndex((line) => !LONE_LABEL.test(line) && !readRow(line, 0)) : -1;
  return index < 0 ? undefined : `line ${index + 1} ${notHex(lines[index]!)}`;
}

function notHex(line: string): string {
  const word = line.split(SEPARATORS).find((item) => !readRow(item, 0)) ?? line.trim();
  return `is not hex: '${word.slice(0, 40)}'`;
}

/** `inMemoryOrder` reads each word's digits as its bytes in order, as `xxd -g4` prints them. */
export function readHexText(text: string, inMemoryOrder = false): Uint8Array {
  const rows = codeLines(text).flatMap((line, index) => {
    const row = readRow(line, index + 1);
    if (!row) throw badHex(index + 1, notHex(line));
    return row.tokens.length > 0 || row.labelled ? [row] : [];
  });
  if (hasBareAddresses(rows)) {
    for (const row of rows) row.address = Number.parseInt(row.tokens.shift()!.digits, 16);
  }
  const width = wordDigits(rows);
  const bytes: number[] = [];
  let origin: number | undefined;
  for (const row of rows) {
    if (row.address !== undefined) origin ??= row.address - bytes.length;
    // A gap means that a line was lost in pasting, or folded by a dump program.
    if (row.address !== undefined && row.address !== origin! + bytes.length) {
      throw badHex(row.line, `is at ${hex(row.address)}, but the line before ends at ${hex(origin! + bytes.length)}`);
    }
    for (const token of row.tokens) appendBytes(bytes, paddedDigits(token, width, row), width === 0 || inMemoryOrder);
  }
  return Uint8Array.from(bytes);
}

/** The lines without comments, the ASCII columns of dump programs, or an array's declaration. */
function codeLines(text: string): string[] {
  const blank = (part: string): string => part.replace(/[^\r\n]/g, "");
  const dumped = linesOf(text).map(withoutAsciiColumn).join("\n");
  const bare = dumped.replace(COMMENT, blank);
  return linesOf(
    bare.replace(/^[^{}=]*=\s*[{[]|^\s*\{/, blank).replace(/\}[^{}]*$/, (tail) => (/0x/i.test(tail) ? tail : "")),
  );
}

/** Text after the digits is dropped only where it is exactly their ASCII column. */
function withoutAsciiColumn(line: string): string {
  if (line.length > LONGEST_DUMP_LINE) return line;
  const barred = line.search(/ {2}(\|.{1,32}\||>.{1,32}<)\s*$/);
  if (barred > 0) return line.slice(0, barred);
  const [, head, digits, column] = /^(\s*[0-9a-f]+: +((?:(?:[0-9a-f]{2})+ )+)) (.*)$/i.exec(line) ?? [];
  if (!head) return line;
  const groups = digits!.trim().split(" ").map(bytesFromHex);
  const spelt = (bytes: Uint8Array[]): string =>
    Array.from(concatBytes(bytes), (byte) => (byte >= 32 && byte < 127 ? String.fromCharCode(byte) : "."))
      .join("")
      .trim();
  // `xxd -e` prints words as numbers, beside their bytes in order.
  return [groups, groups.map((group) => group.toReversed())].some((bytes) => spelt(bytes) === column!.trim())
    ? head
    : line;
}

function readRow(text: string, line: number): Row | undefined {
  const [label = "", address] = /^\s*(?:0x)?([0-9a-f]+)\s*:/i.exec(text) ?? [];
  const tokens: Token[] = [];
  for (const item of text.slice(label.length).replaceAll("\\x", " ").split(SEPARATORS)) {
    if (!item) continue;
    const number = NUMBER.exec(item);
    if (!number) return undefined;
    tokens.push({ digits: number[2]!, prefixed: number[1] !== undefined });
  }
  return {
    line,
    labelled: address !== undefined,
    address: address === undefined ? undefined : Number.parseInt(address, 16),
    tokens,
  };
}

/** A first column without colons holds addresses if it counts up from zero, or grows by each line's length. */
function hasBareAddresses(rows: readonly Row[]): boolean {
  const [first, second] = rows[0]?.tokens ?? [];
  if (!first || !second || rows.some((row) => row.labelled)) return false;
  // Among bytes, a column of two digits is more bytes.
  if (first.digits.length <= 2 && second.digits.length <= 2) return false;
  const start = (row: Row): number => Number.parseInt(row.tokens[0]!.digits, 16);
  if (rows.length === 1)
    return (
      first.digits.length !== second.digits.length &&
      (start(rows[0]!) === 0 || second.digits.length === 2) &&
      !second.prefixed
    );
  const length = (row: Row): number => row.tokens.slice(1).reduce((sum, { digits }) => sum + digits.length / 2, 0);
  const steps = rows.slice(1).map((row, i) => start(row) - start(rows[i]!));
  // Less than every step is enough, so that a lost line is reported instead of turning the addresses into code.
  const regular = steps.filter((step, i) => step === length(rows[i]!)).length;
  return 2 * regular > steps.length || (start(rows[0]!) === 0 && steps.every((step) => step > 0 && step < 0x10000));
}

/** How many digits make a word; 0 where the digits are simply bytes in order. */
function wordDigits(rows: readonly Row[]): number {
  const tokens = rows.flatMap((row) => row.tokens);
  const widest = tokens.reduce((most, { digits }) => Math.max(most, digits.length), 0);
  if (widest <= 2) return 2;
  if (tokens.every((token) => token.prefixed) && widest > 4 && widest <= 16) return widest <= 8 ? 8 : 16;
  return widest === 8 || widest === 16 ? widest : 0;
}

function appendBytes(bytes: number[], digits: string, inOrder: boolean): void {
  for (let done = 0; done < digits.length; done += 2) {
    const at = inOrder ? done : digits.length - 2 - done;
    bytes.push(Number.parseInt(digits.slice(at, at + 2), 16));
  }
}

/** Two digits for each of the token's bytes. */
function paddedDigits({ digits, prefixed }: Token, width: number, row: Row): string {
  if (width === 0) {
    if (digits.length % 2 !== 0) throw badHex(row.line, `has an odd number of digits in '${digits.slice(0, 20)}'`);
    // xxd, whose addresses have colons, prints pairs of bytes in order. hexdump prints them swapped.
    if (prefixed || (digits.length === 4 && !row.labelled && row.tokens.length > 1)) {
      throw badHex(row.line, `has '${digits.slice(0, 20)}', whose byte order is ambiguous`);
    }
    return digits;
  }
  // Among 64-bit words, one of exactly 32 bits is a short instruction and not a number without its leading zeros.
  const short = digits.length === 8 && !prefixed;
  if (digits.length !== width && !prefixed && !short) {
    throw badHex(row.line, `has '${digits}' among numbers of ${width} digits`);
  }
  return short ? digits : digits.padStart(width, "0");
}

function badHex(line: number, problem: string): WaveliftError {
  return badInput(`line ${line} ${problem}`, {
    advice: "Give all of the code as bytes of 2 digits or words of 8 or 16, with byte addresses in hex or none.",
  });
}
