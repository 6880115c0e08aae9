/** SPIR-V as a target. The IR is shaped like it, so little needs legalising. */

import type { Compilation } from "../../driver/compilation.js";
import { reflect } from "../../driver/reflect.js";
import { checkGuestNeeds, checkStatedNeeds } from "../../host/contract.js";
import { VULKAN_HOST } from "../../host/options.js";
import type { Reflection } from "../../host/reflection.js";
import { structureModule } from "../../structure/ir/index.js";
import { bytesOf } from "../../support/bytes.js";
import type { FileTarget } from "../target.js";
import { attachListing } from "./debug-info.js";
import { emitSpirv } from "./emit.js";
import { applyMemoryModel } from "./memory-model.js";
import { needsOf } from "./needs/index.js";
import { PACK_PARTS } from "./packed.js";
import { FUSE_SINGLES, LOWER_WIDTHS } from "./widths.js";

export interface SpirvTargetOutput {
  spirv: Uint32Array;
  reflection: Reflection;
}

export const SPIRV_TARGET: FileTarget<SpirvTargetOutput, Compilation> = {
  name: "spirv",
  extension: ".spv",
  defaultHost: VULKAN_HOST,
  start: (c) => c,
  legalize: [
    FUSE_SINGLES,
    LOWER_WIDTHS,
    PACK_PARTS,
    {
      name: "memory-model",
      when: (c) => c.resources?.isCoherent === true,
      run: (c) => applyMemoryModel(c.module, c.host.profile.features),
    },
  ],
  structure: (c, structurizer) => structureModule(c.module, { structurizer }),
  afterStructure: [],
  emit(c) {
    const { options, shader, entry } = c;
    if (options.debugInfo && c.isMachineCode) {
      attachListing(c.module, `${options.name ?? entry.name}.s`, shader.guest.disassemble(c.code, entry));
    }
    const output = emitSpirv(c.module);
    const { profile } = c.host;
    const reliance = c.resources && { profile, layout: c.resources.layout, ...c.waves?.needs };
    const needs = needsOf(c.module, output, reliance ?? undefined);
    if (reliance) c.assumptions.push(...checkGuestNeeds(needs, profile, options.host?.profile));
    else checkStatedNeeds(needs, options.host?.profile);
    return { spirv: output.words, reflection: reflect(c, output.variables, needs) };
  },
  files: ({ spirv, reflection }) => ({ code: bytesOf(spirv), reflection }),
};
