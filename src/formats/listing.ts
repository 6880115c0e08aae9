/**
 * Disassemblers' listings that hold each instruction's encoding. The text of the instructions is not read.
 *
 *   s_endpgm      // 000000000060: BF810000          llvm-objdump, RGA
 *   s_endpgm      ; bf810000                         Mesa, LLPC
 *   s_endpgm      ; encoding: [0x00,0x00,0x81,0xbf]  llvm-mc
 *   00000008: 0007000f e3000000     exit             envydis
 */
import { bytesFromHex, concatBytes, hex } from "../support/bytes.js";
import { badInput, type WaveliftError } from "../support/errors.js";
import { LIMITS } from "../support/limits.js";
import { linesOf } from "./text.js";

const WORDS = "(?<words>(?: (?:[0-9a-f]{8}){1,2}\\b)+)";
const ROWS = [
  RegExp(`[a-z][^/]*// *(?<address>[0-9a-f]{8,16}):${WORDS}(?= *($|[<;]))`, "i"),
  RegExp(`^\\s*[a-z][^;]*;${WORDS}\\s*$`, "i"),
  /[;/] *encoding: \[(?<bytes>[^\]]*)\]/i,
  RegExp(`^\\s*(?<address>[0-9a-f]{8}):${WORDS} {2}\\s*\\S`, "i"),
];
/** No line of a disassembler's is longer, and the patterns above take more than linear time. */
const LONGEST_LINE = 512;
const SYMBOL = /^\s*(?<address>[0-9a-f]{8,16}) <(?<name>.+)>:\s*$/i;
const LABEL = /^(\.|L\d+$|BB\d|label_)/;
/** Kernels start at a multiple of this. The functions that they call need not. */
const ENTRY_ALIGNMENT = 256;
// biome-ignore lint/suspicious/noControlCharactersInRegex: envydis colours its output even in a file.
const COLOUR = /\x1b\[[\d;]*m/g;

export interface Listing {
  code: Uint8Array;
  /** The kernels that it names. */
  entries: { name: string; offset: number }[];
}

export function isListing(head: string): boolean {
  return linesOf(head.replace(COLOUR, "")).some((line) => rowOf(line) !== undefined);
}

export function readListing(text: string): Listing {
  const parts: Uint8Array[] = [];
  const symbols: { name: string; address: number }[] = [];
  let origin: number | undefined;
  let length = 0;
  let skipsZeros = false;
  for (const [index, line] of linesOf(text.replace(COLOUR, "")).entries()) {
    const symbol = SYMBOL.exec(line)?.groups;
    if (symbol) symbols.push({ name: symbol.name!, address: Number.parseInt(symbol.address!, 16) });
    // llvm-objdump leaves out runs of zeros.
    skipsZeros ||= line.trim() === "...";
    const row = rowOf(line);
    if (!row) continue;
    if (row.address !== undefined) {
      const address = Number.parseInt(row.address, 16);
      origin ??= address - length;
      const gap = address - origin - length;
      if (gap !== 0 && !(skipsZeros && gap > 0 && length + gap < LIMITS.fileBytes)) {
        throw badLine(index, `is at ${hex(address)}, but the line before ends at ${hex(origin + length)}`);
      }
      parts.push(new Uint8Array(gap));
      length += gap;
    }
    skipsZeros = false;
    parts.push(encodingOf(row, index));
    length += parts.at(-1)!.length;
  }
  const kernels = symbols.filter(({ name, address }) => address % ENTRY_ALIGNMENT === 0 && !LABEL.test(name));
  const entries = kernels.map(({ name, address }) => ({ name, offset: address - (origin ?? 0) }));
  return { code: concatBytes(parts), entries: entries.filter(({ offset }) => offset >= 0 && offset < length) };
}

function rowOf(line: string): Partial<Record<"address" | "words" | "bytes", string>> | undefined {
  if (line.length > LONGEST_LINE) return undefined;
  return ROWS.find((pattern) => pattern.test(line))?.exec(line)?.groups;
}

function encodingOf({ words, bytes }: Partial<Record<"words" | "bytes", string>>, index: number): Uint8Array {
  if (words !== undefined)
    return concatBytes(
      words
        .trim()
        .split(" ")
        .map((word) => bytesFromHex(word).reverse()),
    );
  if (/^0x[0-9a-f]{2}(, ?0x[0-9a-f]{2})*$/i.test(bytes!)) return Uint8Array.from(bytes!.split(","), Number);
  throw badLine(
    index,
    "has bytes that the assembler left open, as it does for labels",
    "Assemble it, and give the object file.",
  );
}

function badLine(index: number, problem: string, advice = "Paste the whole listing, of one section."): WaveliftError {
  return badInput(`line ${index + 1} of the listing ${problem}`, { advice });
}
