import { pastLimit } from "../support/errors.js";
import { LIMITS } from "../support/limits.js";

/** As much as it takes to tell what kind of text a file is. */
const HEAD_BYTES = 8192;

/** Decodes UTF-8, or UTF-16 where a byte-order mark says so. The mark is dropped. */
export function decodeText(bytes: Uint8Array, limit: number = LIMITS.textBytes): string {
  if (bytes.length > limit) {
    throw pastLimit(`the text exceeds the limit of ${limit >> 20} MiB`, { advice: "Put its bytes in a binary file." });
  }
  const mark = (bytes[0] ?? 0) * 256 + (bytes[1] ?? 0);
  return new TextDecoder(mark === 0xfffe ? "utf-16le" : mark === 0xfeff ? "utf-16be" : "utf-8").decode(bytes);
}

/**
 * The start of a text file. Undefined for machine code, which is full of control characters.
 * A few of those, or the zeros of unmarked UTF-16, leave it text: read as code, it might even compile.
 */
export function headOfText(bytes: Uint8Array): string | undefined {
  const head = decodeText(bytes.subarray(0, HEAD_BYTES));
  const odd = head.match(/[^\P{Cc}\s\0]|\ufffd/gu)?.length ?? 0;
  const plain = head.replaceAll("\0", "").length - odd;
  return plain > 8 * odd && 2 * (plain + odd) >= head.length ? head : undefined;
}

export function linesOf(text: string): string[] {
  return text.split(/\r\n|\r|\n/);
}
