/**
 * A content-addressed store. An entry is its own SHA-256, then MessagePack. Keys include the compiler's build, so
 * no release ever reads another's entries.
 */
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { decode, encode } from "@msgpack/msgpack";
import { isFile, writeFiles } from "../../runtime/files.js";
import type { Failure } from "../failure.js";
import { failureOf } from "../failure.js";

const DIGEST_BYTES = 32;

export function digestOf(parts: readonly (Uint8Array | string)[]): Buffer {
  const hash = createHash("sha256");
  // With its length before each part, no two lists run together into the same bytes.
  for (const part of parts) hash.update(`${part.length}:`).update(part);
  return hash.digest();
}

export class Cache<Value> {
  constructor(private readonly folder: string) {}

  /** An entry that is damaged or cannot be read counts as missing. */
  get(key: Buffer): Value | undefined {
    const path = this.pathOf(key);
    if (!isFile(path)) return undefined;
    try {
      const entry = readFileSync(path);
      const body = entry.subarray(DIGEST_BYTES);
      return digestOf([key, body]).equals(entry.subarray(0, DIGEST_BYTES)) ? (decode(body) as Value) : undefined;
    } catch {
      return undefined;
    }
  }

  /** Returns why it could not be kept, which costs only time. */
  set(key: Buffer, value: Value): Failure | undefined {
    const body = encode(value, { ignoreUndefined: true });
    try {
      writeFiles([[this.pathOf(key), Buffer.concat([digestOf([key, body]), body])]]);
      return undefined;
    } catch (error) {
      return failureOf(error);
    }
  }

  private pathOf(key: Buffer): string {
    const name = key.toString("hex");
    return join(this.folder, name.slice(0, 2), name.slice(2));
  }
}
