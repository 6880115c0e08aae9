import { Inflate } from "pako";
import { concatBytes, hasSignature } from "../support/bytes.js";
import { badInput, pastLimit } from "../support/errors.js";
import { LIMITS } from "../support/limits.js";

/** What a gzip file holds. Any other file stays as it is. */
export function gunzipped(bytes: Uint8Array): Uint8Array {
  if (!hasSignature(bytes, "\x1f\x8b\x08")) return bytes;
  const chunks: Uint8Array[] = [];
  let total = 0;
  const inflate = new Inflate();
  inflate.onData = (chunk) => {
    total += chunk.length;
    if (total > LIMITS.fileBytes) throw pastLimit(`unpacked, the file exceeds ${LIMITS.fileBytes >> 20} MiB`);
    chunks.push(chunk);
  };
  inflate.push(bytes, true);
  if (!inflate.err) return concatBytes(chunks);
  throw badInput(`the gzip file is damaged or cut short: ${inflate.msg}`, { advice: "Copy it again." });
}
