/** C-like code for people to read, as a target. */

import type { Compilation } from "../../driver/compilation.js";
import { VULKAN_HOST } from "../../host/options.js";
import { SPIRV_DIALECT } from "../../structure/graph.js";
import { structureModule } from "../../structure/ir/index.js";
import type { Target } from "../target.js";
import type { Line } from "../text/printer.js";
import { printProgram } from "./program.js";

const C_DIALECT = { ...SPIRV_DIALECT, breakThroughSwitch: false };

export const C_LIKE_TARGET: Target<Line[], Compilation> = {
  name: "c-like",
  defaultHost: VULKAN_HOST,
  start: (c) => c,
  legalize: [],
  structure: (c, structurizer) => structureModule(c.module, { structurizer, dialect: C_DIALECT }),
  afterStructure: [],
  emit: (c) => printProgram(c.module, c.resources?.layout ?? null),
};
