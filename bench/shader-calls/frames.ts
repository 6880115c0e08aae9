/** The size of frames over the random pipelines, and the size of the code for chains of calls. */
import { lowerCalls } from "../../src/index.js";
import { PIPELINES } from "../../tools/conformance/suites/shader-calls.js";
import { callChain, frameTotals } from "../../tools/ray-tracing/sizes.js";

const { frameBytes, spillAllBytes, largestCallBytes } = frameTotals(PIPELINES);
const against = (bytes: number): string => `${bytes} | ${(100 * (1 - frameBytes / bytes)).toFixed(1)}%`;
console.log(`| Frames of ${PIPELINES} pipelines | Bytes | Ours are smaller by |\n|---|--:|--:|`);
console.log(`| wavelift | ${frameBytes} | |`);
console.log(`| Every live variable and value in a slot of its own | ${against(spillAllBytes)} |`);
console.log(`| The same, with slots reused from call to call | ${against(largestCallBytes)} |\n`);

console.log("| Calls | Words, in a row | Words, each under an `if` |\n|--:|--:|--:|");
for (const calls of [50, 100, 200]) {
  const words = [false, true].map((conditional) => lowerCalls(callChain(calls, conditional)).spirv.length);
  console.log(`| ${calls} | ${words.join(" | ")} |`);
}
