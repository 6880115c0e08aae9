/** What the command tells V8. The library leaves its host's engine alone. */
import { createRequire } from "node:module";
import type * as V8 from "node:v8";

/** Some 10,000 instructions. */
const LARGE_BYTES = 1 << 16;

function setFlag(flag: string): void {
  (createRequire(import.meta.url)("node:v8") as typeof V8).setFlagsFromString(flag);
}

/** V8 lets its heap grow to four times what is live. For a smaller file, loading `node:v8` would cost more than it saves. */
export function restrainHeapFor(fileBytes: number): void {
  if (fileBytes >= LARGE_BYTES) setFlag("--heap-growing-percent=50");
}

/** Each worker optimises its own copy of the compiler, on the cores that the others need. Less inlining is cheaper. */
export function prepareForWorkers(): void {
  setFlag("--max-inlined-bytecode-size-cumulative=200");
}
