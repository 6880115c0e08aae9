/** What Vulkan demands of a device that is to run a module, read off the module as it was emitted. */

import type { Stage } from "../../../guests/state.js";
import { SUBGROUP_OPERATIONS } from "../../../host/features.js";
import type { Needs } from "../../../host/reflection.js";
import { CAPABILITY_ENABLES, EXTENSION_ENABLES, FEATURE_EXTENSIONS } from "../../../host/vulkan-tables.js";
import type { Module } from "../../../ir/module.js";
import { Capability } from "../../../spirv-binary/enums.js";
import { nameOf } from "../../../spirv-binary/grammar.js";
import { concatMap } from "../../../support/lists.js";
import type { SpirvOutput } from "../emit.js";
import { featuresOfUse, propertiesOfUse } from "./features.js";
import { limitsOf } from "./limits.js";
import { type Reliance, relianceOf } from "./reliance.js";
import { surveyEntry } from "./survey.js";

/** By execution model. */
const STAGES: readonly Stage[] = ["vertex", "tess-control", "tess-evaluation", "geometry", "fragment", "compute"];

const NONE: readonly string[] = [];

/** `reliance` is for guest code, which counts on more of its host than Vulkan can see. */
export function needsOf(module: Module, { capabilities, extensions }: SpirvOutput, reliance?: Reliance): Needs {
  const uses = module.entryPoints.map((entry) => surveyEntry(entry));
  const limits = limitsOf(module, uses, capabilities);
  const relied = reliance && relianceOf(uses[0]!, reliance, limits);
  const enabled = concatMap(uses, (use) => featuresOfUse(use, module)).concat(relied?.features ?? NONE);
  const declared = Array.from(capabilities);
  for (const capability of declared) {
    const choices = CAPABILITY_ENABLES[capability];
    if (choices !== undefined && !choices.some((choice) => enabled.includes(choice))) enabled.push(choices[0]!);
  }
  if (enabled.includes("rayQuery") || enabled.includes("rayTracingPipeline")) enabled.push("accelerationStructure");
  const spirvExtensions = Array.from(extensions);
  const deviceExtensions = concatMap(enabled, (name) =>
    isExtension(name) ? [name] : (FEATURE_EXTENSIONS[name] ?? NONE),
  );
  const needs: Needs = {
    features: sorted(enabled.filter((name) => !isExtension(name))),
    deviceExtensions: sorted(
      deviceExtensions.concat(concatMap(spirvExtensions, (name) => EXTENSION_ENABLES[name] ?? NONE)),
    ),
    properties: sorted(concatMap(uses, propertiesOfUse)),
    limits,
    behaviors: relied?.behaviors ?? [],
    capabilities: sorted(declared.map((capability) => nameOf(Capability, capability))),
    extensions: sorted(spirvExtensions),
  };
  const operations = SUBGROUP_OPERATIONS.filter((_, index) => capabilities.has(Capability.GroupNonUniform + index));
  if (operations.length > 0) {
    // Each of the others implies the basic ones.
    needs.subgroupOperations = [...new Set(["basic" as const, ...operations])];
    needs.subgroupStages = [...new Set(module.entryPoints.flatMap(({ model }) => STAGES[model] ?? []))];
  }
  return needs;
}

function isExtension(name: string): boolean {
  return name.startsWith("VK_");
}

function sorted(names: string[]): string[] {
  return names.length < 2 ? names : names.sort().filter((name, index) => name !== names[index - 1]);
}
