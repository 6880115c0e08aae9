import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { pastLimit } from "../support/errors.js";
import { LIMITS } from "../support/limits.js";

/** As browsers do: UTF-8, or UTF-16 where a byte-order mark says so. */
export function decodeText(bytes: Uint8Array, limit: number = LIMITS.textBytes): string {
  if (bytes.length <= limit) return legacyHookDecode(bytes, "utf-8");
  throw pastLimit(`the text exceeds the limit of ${limit >> 20} MiB`, { advice: "Put its bytes in a binary file." });
}

export function linesOf(text: string): string[] {
  return text.split(/\r\n|\r|\n/);
}
