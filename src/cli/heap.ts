/** Keeps the command's memory near what a large shader needs. */
import { createRequire } from "node:module";
import type * as V8 from "node:v8";

/** Some 10,000 instructions. */
const LARGE_BYTES = 1 << 16;

/** V8 lets its heap grow to four times what is live. For a smaller file, loading `node:v8` would cost more than it saves. */
export function restrainHeapFor(fileBytes: number): void {
  if (fileBytes >= LARGE_BYTES)
    (createRequire(import.meta.url)("node:v8") as typeof V8).setFlagsFromString("--heap-growing-percent=50");
}
