/** `npm run generate NAME`: writes again one of the committed files that are made from others. */
import { execFileSync } from "node:child_process";
import { chosenRow, type Programs, runProgram } from "../run-named.js";

const GENERATORS: Programs = {
  api: ["tools/build/index.ts", "api/, the report of the public API", "update"],
  schemas: ["tools/generate/schemas.ts", "schemas/, and the tables of state fields and assumptions"],
  examples: ["tools/generate/examples.ts", "the playground's compiled examples"],
  "quick-corpus": ["tools/generate/quick-corpus.ts", "the guest code and results in tests/quick"],
  "warm-up": ["tools/generate/warm-up.ts", "the shaders that `warmUp` compiles"],
  vulkan: ["tools/generate/vulkan-abi.ts", "Vulkan's structs, formats and rules for SPIR-V, from vk.xml"],
  kit: ["tools/generate/kit.ts", "the tables of the kit's Vulkan helpers, and the example emulator's games"],
  "spirv-tables": ["tools/generate/spirv-tables.ts", "SPIR-V's enumerations and grammar, from SPIRV-Headers"],
  coverage: ["tools/generate/coverage.ts", "the lists of guest instructions, and of what has judged each"],
  "side-by-side": ["tools/generate/side-by-side.ts", "docs/side-by-side.png"],
  screenshot: ["tools/generate/screenshot.ts", "docs/playground.png"],
};

const FORMATTED = ["schemas", "playground/examples", "src/host", "src/jobs", "src/runtime/vulkan", "src/spirv-binary"];

runProgram(chosenRow("generate", GENERATORS, ([, writes]) => writes));
execFileSync("npx", ["biome", "format", "--write", ...FORMATTED], { stdio: "inherit" });
