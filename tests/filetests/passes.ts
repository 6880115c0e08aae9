/** The passes that a file test can name. Each takes the module, then the arguments that the file gives. */
import { typeFloatPhis } from "../../src/passes/float-phis.js";
import { inlineCalls } from "../../src/passes/inline.js";
import { simplify } from "../../src/passes/simplify/index.js";
import { constructSsa } from "../../src/passes/ssa.js";
import { structureModule } from "../../src/passes/structure/index.js";

const eachFunction =
  (pass) =>
  (module, ...args) => {
    for (const fn of module.functions) pass(fn, ...args);
  };

export const PASSES = {
  "float-phis": eachFunction(typeFloatPhis),
  inline: inlineCalls,
  simplify: eachFunction(simplify),
  ssa: eachFunction(constructSsa),
  structure: (module, structurizer = "auto") => structureModule(module, { structurizer }),
};
