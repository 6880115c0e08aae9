/** `npm run generate NAME`: writes again one of the committed files that are made from others. */
import { execFileSync } from "node:child_process";
import { chosenRow, type Programs, runProgram } from "../run-named.js";

const GENERATORS: Programs = {
  api: ["tools/build/index.ts", "api/, the report of the public API", "update"],
  schemas: ["tools/generate/schemas.ts", "schemas/, and the tables of state fields and assumptions"],
  examples: ["tools/generate/examples.ts", "the playground's compiled examples"],
  "quick-corpus": ["tools/generate/quick-corpus.ts", "the guest code and results in tests/quick"],
  vulkan: ["tools/generate/vulkan-abi.ts", "Vulkan's structs and formats, from vk.xml"],
  "spirv-tables": ["tools/generate/spirv-tables.ts", "SPIR-V's enumerations and grammar, from SPIRV-Headers"],
  "rdna2-coverage": ["tools/generate/rdna2-coverage.ts", "the list of RDNA2 opcodes, from the last conformance runs"],
  "maxwell-coverage": ["tools/generate/maxwell-coverage.ts", "the same for Maxwell"],
  "side-by-side": ["tools/generate/side-by-side.ts", "docs/side-by-side.png"],
  screenshots: ["tools/generate/screenshots.ts", "docs/playground.png"],
};

const FORMATTED = ["schemas", "playground/examples", "src/jobs", "src/runtime/vulkan", "src/spirv-binary"];

runProgram(chosenRow("generate", GENERATORS, ([, writes]) => writes));
execFileSync("npx", ["biome", "format", "--write", ...FORMATTED], { stdio: "inherit" });
