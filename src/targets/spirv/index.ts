/** SPIR-V as a target. The IR is shaped like it, so little needs legalising. */

import type { Compilation } from "../../driver/compilation.js";
import { reflect } from "../../driver/reflect.js";
import { checkGuestNeeds, checkStatedNeeds } from "../../host/contract.js";
import { type HostSettings, VULKAN_HOST } from "../../host/options.js";
import type { Reflection } from "../../host/reflection.js";
import { structureModule } from "../../structure/ir/index.js";
import { bytesOf } from "../../support/bytes.js";
import { unsupported } from "../../support/errors.js";
import type { FileTarget } from "../target.js";
import { attachListing } from "./debug-info.js";
import { emitSpirv } from "./emit.js";
import { applyMemoryModel } from "./memory-model.js";
import { needsOf } from "./needs/index.js";
import { PACK_PARTS } from "./packed.js";
import { addPromotedExtensions, FOR_VULKAN_1_1, SPIRV_1_3 } from "./vulkan-1-1.js";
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
  afterStructure: [FOR_VULKAN_1_1],
  emit(c) {
    const { options, shader, entry } = c;
    if (options.debugInfo && c.isMachineCode) {
      attachListing(c.module, `${options.name ?? entry.name}.s`, shader.guest.disassemble(c.code, entry));
    }
    const { profile } = c.host;
    const isOlder = profile.vulkanVersion === "1.1";
    const output = emitSpirv(c.module, { version: isOlder ? SPIRV_1_3 : undefined });
    if (isOlder && output.words[1]! > SPIRV_1_3) {
      throw unsupported("the module is newer than SPIR-V 1.3, which is all that Vulkan 1.1 takes", {
        advice: "Build it for Vulkan 1.1.",
      });
    }
    const reliance = c.resources && { profile, layout: c.resources.layout, ...c.waves?.needs };
    const needs = needsOf(c.module, output, reliance ?? undefined);
    if (c.draw.provokingLast && c.linked.stage === "vertex") {
      needs.features.push("provokingVertexLast");
      needs.deviceExtensions!.push("VK_EXT_provoking_vertex");
    }
    if (reliance) c.assumptions.push(...checkGuestNeeds(needs, profile, options.host?.profile));
    else checkStatedNeeds(needs, statedProfile(c));
    if (isOlder) addPromotedExtensions(needs);
    return { spirv: output.words, reflection: reflect(c, output.variables, needs) };
  },
  files: ({ spirv, reflection }) => ({ code: bytesOf(spirv), reflection }),
};

/** To name a host is to say which features it lacks. Its limits are only the least of many devices'. */
function statedProfile({ options: { host: stated }, host }: Compilation): HostSettings["profile"] {
  if ((stated?.base ?? "desktop") === "desktop") return stated?.profile;
  const { features, subgroupOperations, subgroupStages } = host.profile;
  return { ...stated!.profile, features, subgroupOperations, subgroupStages };
}
