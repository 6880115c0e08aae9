/**
 * File names that are not UTF-8, as old archives leave them. In a string each high byte of such a name is held as a lone
 * surrogate, which no true name has.
 */
import { isUtf8 } from "node:buffer";

const ESCAPE = 0xdc00;
const ESCAPED = /[\udc80-\udcff]/gu;

export function nameFrom(bytes: Buffer): string {
  return isUtf8(bytes)
    ? bytes.toString()
    : String.fromCharCode(...Array.from(bytes, (byte) => (byte < 0x80 ? byte : ESCAPE + byte)));
}

/** What the operating system calls the file. */
export function systemPath(path: string): string | Buffer {
  if (path.search(ESCAPED) < 0) return path;
  return Buffer.concat(
    [...path].map((letter) =>
      letter.search(ESCAPED) < 0 ? Buffer.from(letter) : Buffer.of(letter.charCodeAt(0) - ESCAPE),
    ),
  );
}

/** For reports and the names of outputs: `caf%E9.bin`. */
export function spelledPath(path: string): string {
  return path.replace(ESCAPED, (letter) => `%${(letter.charCodeAt(0) - ESCAPE).toString(16).toUpperCase()}`);
}
