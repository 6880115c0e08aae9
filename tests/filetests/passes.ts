/** The passes that a file test can name. Each takes the module, then the arguments that the file gives. */

import { VULKAN_HOST } from "../../src/host/options.js";
import { typeFloatPhis } from "../../src/opt/float-phis.js";
import { inlineCalls } from "../../src/opt/inline.js";
import { simplify } from "../../src/opt/simplify/index.js";
import { constructSsa } from "../../src/opt/ssa.js";
import { MemoryObjects } from "../../src/simt/races/objects.js";
import { lowerWaves } from "../../src/simt/waves/index.js";
import { structureModule } from "../../src/structure/ir/index.js";

const eachFunction =
  (pass) =>
  (module, ...args) => {
    for (const fn of module.functions) pass(fn, ...args);
  };

/** Those that leave the blocks in reverse postorder. */
export const ORDERED = ["simplify", "ssa", "waves"];

export const PASSES = {
  "float-phis": eachFunction(typeFloatPhis),
  inline: inlineCalls,
  simplify: eachFunction(simplify),
  ssa: eachFunction(constructSsa),
  structure: (module, structurizer = "auto") => structureModule(module, { structurizer }),
  waves: (module, subgroupSize) =>
    lowerWaves(module, {
      profile: { ...VULKAN_HOST.profile, subgroupSize },
      whyMasked: null,
      objects: new MemoryObjects({}, new Uint8Array(), {}, false),
    }),
};
