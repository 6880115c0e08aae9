/** The size of frames over the random pipelines, and the size of the code for chains of calls. */
import { lowerCalls } from "../../src/index.js";
import { PIPELINES } from "../../tools/conformance/suites/shader-calls.js";
import { callChain, frameTotals } from "../../tools/ray-tracing/sizes.js";

const { frameBytes, spillAllBytes } = frameTotals(PIPELINES);
const saved = (100 * (1 - frameBytes / spillAllBytes)).toFixed(1);
console.log(`${PIPELINES} pipelines: ${frameBytes} bytes of frames, against ${spillAllBytes}: ${saved}% smaller.\n`);

console.log("| Calls | Words, in a row | Words, each under an `if` |\n|--:|--:|--:|");
for (const calls of [50, 100, 200, 400]) {
  const words = [false, true].map((conditional) => lowerCalls(callChain(calls, conditional)).spirv.length);
  console.log(`| ${calls} | ${words.join(" | ")} |`);
}
