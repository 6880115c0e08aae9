/**
 * Each `.ir` file under this folder names passes, holds a module, and ends with what the passes must make of it:
 *
 *   ; run: ssa simplify
 *   func &main() { ... }
 *   ; expect
 *   func &main() -> void { ... }
 *
 * The module is verified after every pass. `UPDATE=1 npx vitest run tests/filetests` rewrites the expectations.
 */
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { verifyModule } from "../../src/analysis/verify.js";
import { parseModule } from "../../src/ir/parse.js";
import { printModule } from "../../src/ir/print.js";
import { WaveliftError } from "../../src/support/errors.js";
import { ORDERED, PASSES } from "./passes.js";

const DIVIDER = "\n; expect\n";

/** A pass may take arguments, as in `waves(8)`. */
function runPasses(input) {
  const passes = [.../^; run: (.+)$/m.exec(input)[1].matchAll(/([\w-]+)(?:\(([^)]*)\))?/g)];
  const module = parseModule(input);
  verifyModule(module, "parsing");
  for (const [, name, args = ""] of passes) {
    expect(Object.keys(PASSES)).toContain(name);
    try {
      PASSES[name](module, ...JSON.parse(`[${args}]`));
    } catch (error) {
      if (!(error instanceof WaveliftError) || error.kind === "bug") throw error;
      return `; ${error.kind}: ${error.message}\n`;
    }
    verifyModule(module, name, ORDERED.includes(name));
  }
  return printModule(module, { renumber: true });
}

const files = readdirSync(import.meta.dirname, { recursive: true }).filter((file) => file.endsWith(".ir"));

test.each(files.sort())("%s", (file) => {
  const path = join(import.meta.dirname, file);
  const [input, expected] = readFileSync(path, "utf8").split(DIVIDER);
  const actual = runPasses(input);
  if (process.env.UPDATE) writeFileSync(path, input + DIVIDER + actual);
  else expect(actual).toBe(expected);
});
