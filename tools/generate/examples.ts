/** Compiles the sources in playground/examples into compiled.json, so that building the page needs only Node. */
import { readFileSync, writeFileSync } from "node:fs";
import { loadShader } from "../../src/driver/load.js";
import { acoGraphics } from "../corpus/aco/compile.js";
import { bytesOf } from "../corpus/bytes.js";
import { compileGlsl } from "../corpus/glslang.js";
import { nakCompile } from "../corpus/nak/compile.js";
import { assembleSpirv } from "../corpus/spirv-tools.js";

const VERTEX =
  "#version 450\nlayout(location = 0) out vec2 uv;\nvoid main() { uv = vec2(gl_VertexIndex & 1, gl_VertexIndex); gl_Position = uv.xyxy; }";

const read = (path: string): string => readFileSync(path, "utf8");
const fragment = (name: string): Uint32Array => compileGlsl(read(`playground/examples/${name}`), "frag");

function example(name: string, title: string, guests: string, code: Uint8Array, state: object): object {
  return { name, title, guests, code: Buffer.from(code).toString("base64"), state };
}

const mandelbrot = acoGraphics(compileGlsl(VERTEX, "vert"), fragment("mandelbrot.frag")).fragment;
const ripples = nakCompile(fragment("ripples.frag"), "fragment", []);
const collatz = loadShader(readFileSync("examples/collatz/collatz.txt")).code;
const collatzState = JSON.parse(read("examples/collatz/collatz.txt.state.json"));
const { address, words } = JSON.parse(read("examples/collatz/job.json")).memory[0];
const twoEntries = bytesOf(assembleSpirv(read("playground/examples/two-entries.spvasm")));

// The first two come without state, as dumps do, and so show what is assumed.
const examples = [
  example("mandelbrot.bin", "Mandelbrot set (RDNA2 fragment)", "amd", mandelbrot.code, {}),
  example("ripples.bin", "Ripples (Maxwell fragment)", "maxwell", ripples.code, {}),
  example("collatz.bin", "Collatz steps (RDNA2 compute)", "amd", collatz, {
    ...collatzState,
    memory: [{ address, words }],
  }),
  example("two-entries.spv", "Loop with two entries (SPIR-V)", "spirv", twoEntries, {}),
];
writeFileSync("playground/examples/compiled.json", `${JSON.stringify(examples, null, 2)}\n`);
