/** `npm run bench NAME`: builds dist/, which most of the benchmarks measure, and runs one. */
import { chosenRow, type Programs, runProgram } from "../tools/run-named.js";

const BENCHMARKS: Programs = {
  gpu: ["bench/gpu/bundle.ts", "packs the GPU benchmark of the emitted code"],
  output: ["bench/gpu/output.ts", "the wave mode, barriers and operations of its kernels, without a GPU"],
  "shader-calls": ["bench/shader-calls/bundle.ts", "packs the GPU benchmark of lowered shader calls"],
  frames: ["bench/shader-calls/frames.ts", "the size of their frames and code"],
  compile: ["bench/compile/main.ts", "the compiler's speed and growth"],
  decompile: ["bench/decompile/main.ts", "the size of the GLSL beside its source, and its bit casts"],
  structurize: ["bench/structurize/main.ts", "the structurizer beside LLVM's"],
  command: ["bench/command/main.ts", "the command's cold start, folders and `serve`"],
  kit: ["bench/kit/main.ts", "the host's kit: a draw, round trips, a server that idles or is killed, and Wine"],
  limits: ["bench/limits/main.ts", "how soon the command stops past each limit"],
  playground: ["bench/playground/main.ts", "the browser bundle's size, and the page's longest stall"],
};

const benchmark = chosenRow("bench", BENCHMARKS, ([, purpose]) => purpose);
runProgram(["tools/build/index.ts", "builds dist/"], []);
runProgram(benchmark);
