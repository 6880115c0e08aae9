/** The passes that a file test can name. Each takes the module, then the arguments that the file gives. */

import { VULKAN_HOST } from "../../src/host/options.js";
import { typeFloatPhis } from "../../src/passes/float-phis.js";
import { inlineCalls } from "../../src/passes/inline.js";
import { simplify } from "../../src/passes/simplify/index.js";
import { constructSsa } from "../../src/passes/ssa.js";
import { structureModule } from "../../src/passes/structure/index.js";
import { lowerWaves } from "../../src/passes/waves/index.js";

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
  waves: (module, subgroupSize) =>
    lowerWaves(module, { profile: { ...VULKAN_HOST.profile, subgroupSize }, crossing: null }),
};
