/** Mends two decoders where they are installed, for the bundles and the tests alike. `npm ci` runs this, with the build. */
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";

/** Each hangs on some damaged streams. The file is named from the one that `require` finds. */
const FAULTS = [
  // RFC 7932 forbids a distance of 0.
  { name: "brotli-lib/decode", file: "../decode.js", faulty: "if (_dist < 0)", mended: "if (_dist <= 0)" },
  // A state that takes no bits gives Huffman weights for ever, and RFC 8878 allows 255.
  { name: "fzstd", file: "../../esm/index.mjs", faulty: "if (fpos < epos)", mended: "if (fpos < epos || wc > 255)" },
];

export function mendDependencies(): void {
  for (const { name, file, faulty, mended } of FAULTS) {
    const path = join(createRequire(import.meta.url).resolve(name), file);
    const text = readFileSync(path, "utf8");
    if (text.includes(mended)) continue;
    if (!text.includes(faulty)) throw new Error(`${path} has changed: see whether it still needs mending`);
    writeFileSync(path, text.replace(faulty, mended));
  }
}
