/** A content-addressed store with a size limit. An entry is its own SHA-256, then MessagePack. */
import { createHash } from "node:crypto";
import { readFileSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { decode, encode } from "@msgpack/msgpack";
import { isFile, removeIfPossible, statOf, writeFiles } from "../../runtime/files.js";
import type { Failure } from "../failure.js";
import { failureOf } from "../failure.js";
import { walk } from "./walk.js";

const ENTRY_PATH = /^[0-9a-f]{2}\/[0-9a-f]{62}$/;
const DIGEST_BYTES = 32;

export function digestOf(parts: readonly (Uint8Array | string)[]): Buffer {
  const hash = createHash("sha256");
  // With its length before each part, no two lists run together into the same bytes.
  for (const part of parts) hash.update(`${part.length}:`).update(part);
  return hash.digest();
}

export class Cache<Value> {
  constructor(private readonly folder: string) {}

  /** Counts as a use of it. */
  get(key: Buffer): Value | undefined {
    const value = this.peek(key);
    if (value !== undefined) this.touch(key);
    return value;
  }

  /** An entry that is damaged or cannot be read counts as missing. */
  peek(key: Buffer): Value | undefined {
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

  /** Marks an entry as used just now. */
  touch(key: Buffer): void {
    try {
      utimesSync(this.pathOf(key), new Date(), new Date());
    } catch {}
  }

  remove(key: Buffer): void {
    removeIfPossible(this.pathOf(key));
  }

  /** The most recently used first. No other file of the folder counts, or is ever removed. */
  list(): { key: Buffer; bytes: number }[] {
    const found = statOf(this.folder)?.isDirectory() ? walk(this.folder) : [];
    return found
      .flatMap(({ path }) => {
        const stat = ENTRY_PATH.test(path) && statOf(join(this.folder, path));
        return stat ? { key: Buffer.from(path.replace("/", ""), "hex"), bytes: stat.size, time: stat.mtimeMs } : [];
      })
      .sort((a, b) => b.time - a.time);
  }

  /** Removes the entries that have gone unused the longest. Gives the bytes that are left. */
  trim(limit: number): number {
    let [total, kept] = [0, 0];
    for (const { key, bytes } of this.list()) {
      total += bytes;
      if (total > limit) this.remove(key);
      else kept = total;
    }
    return kept;
  }

  sizeOf(key: Buffer): number {
    return statOf(this.pathOf(key))?.size ?? 0;
  }

  private pathOf(key: Buffer): string {
    const name = key.toString("hex");
    return join(this.folder, name.slice(0, 2), name.slice(2));
  }
}
