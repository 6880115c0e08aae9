import { lowerCalls } from "../../src/index.js";
import { rayShader } from "../../tools/ray-tracing/glsl.js";
import { storageBinding } from "../../tools/ray-tracing/launch.js";
import { wordsOf } from "../support/toolchain.js";

export const RESULTS = "layout(binding = 0) buffer Results { uint results[]; };";
export const OUT = "layout(location = 0) callableDataEXT uint data;";
const IN = "layout(location = 1) callableDataInEXT uint given;";

/** A ray-generation shader that has `results`, `lane` and a word of callable `data`. */
export function raygen(body, declarations = "") {
  const head = `${declarations}\n${RESULTS} ${OUT}\n#define lane gl_LaunchIDEXT.x\n`;
  return rayShader("rgen", `${head}void main() { ${body} }`, "main.rgen");
}

export function callable(body, name = "callee.rcall") {
  return rayShader("rcall", `${IN} ${OUT} void main() { ${body} }`, name);
}

/** Runs `start` on a launch with a buffer of `words` at binding 0, and returns what is left in it. */
export function resultsOf(device, words, launch, start) {
  const results = device.createBuffer(4 * words);
  start({ ...launch, bindings: [storageBinding(0, 0, results), ...(launch.bindings ?? [])] });
  return [...wordsOf(results.read())];
}

/** The calls of a ray-generation shader whose callable does nothing. */
export function callsOf(body, declarations) {
  return lowerCalls({ raygen: raygen(body, declarations), callables: [callable("")] }).layout.shaders[0].calls;
}
