import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

/**
 * The bundle that is running. Workers evaluate it, and its hash stands for the compiler's version in caches.
 * A single executable has no such file, and carries it as an asset.
 */
export function ownSource(): string {
  const url = new URL(import.meta.url);
  if (url.pathname.endsWith(".cjs")) return readFileSync(url, "utf8");
  const sea: typeof import("node:sea") = createRequire(url)("node:sea");
  return sea.getAsset("cli.cjs", "utf8");
}
