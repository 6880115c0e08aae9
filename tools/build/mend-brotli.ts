/**
 * Mends brotli-lib 0.1.1 where it is installed, for the bundles and the tests alike. It lets through a distance of 0, which
 * RFC 7932 forbids, and then copies for ever. `npm ci` runs this, with the build.
 */
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";

const [FAULTY, MENDED] = ["if (_dist < 0)", "if (_dist <= 0)"];

export function mendBrotli(): void {
  const path = createRequire(import.meta.url)
    .resolve("brotli-lib/decode")
    .replace(/\.cjs$/, ".js");
  const text = readFileSync(path, "utf8");
  if (text.includes(FAULTY)) writeFileSync(path, text.replace(FAULTY, MENDED));
  else if (!text.includes(MENDED)) throw new Error(`${path} has changed: see whether it still needs mending`);
}
