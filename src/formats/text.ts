/** Decodes UTF-8, or UTF-16 where a byte-order mark says so. The mark is dropped. */
export function decodeText(bytes: Uint8Array): string {
  const mark = (bytes[0] ?? 0) * 256 + (bytes[1] ?? 0);
  return new TextDecoder(mark === 0xfffe ? "utf-16le" : mark === 0xfeff ? "utf-16be" : "utf-8").decode(bytes);
}

/** Machine code is full of control characters, and text has none but white space. */
export function isText(bytes: Uint8Array): boolean {
  return !/[^\P{Cc}\s]/u.test(decodeText(bytes.subarray(0, 512)));
}

export function linesOf(text: string): string[] {
  return text.split(/\r\n|\r|\n/);
}
