/** A suite's last results: a line for each case, added as it ends, so that a run that is cut short can be resumed. */
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { CACHE } from "../../corpus/cache.js";
import type { Result } from "./suite.js";

export function storePath(suiteName: string): string {
  return join(CACHE, "results", `${suiteName}.jsonl`);
}

/** By the case's name. Later lines win. */
export function readStore(suiteName: string): Map<string, Result[]> {
  const text = existsSync(storePath(suiteName)) ? readFileSync(storePath(suiteName), "utf8") : "";
  const lines = text.split("\n").filter((line) => line !== "");
  return new Map(lines.map((line) => JSON.parse(line)));
}
