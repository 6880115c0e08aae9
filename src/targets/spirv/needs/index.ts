/** What Vulkan demands of a device that is to run a module, read off the module as it was emitted. */

import type { Stage } from "../../../guests/state.js";
import { SUBGROUP_OPERATIONS } from "../../../host/features.js";
import type { Needs } from "../../../host/reflection.js";
import { CAPABILITY_ENABLES, EXTENSION_ENABLES, FEATURE_EXTENSIONS } from "../../../host/vulkan-tables.js";
import type { Module } from "../../../ir/module.js";
import { Capability } from "../../../spirv-binary/enums.js";
import { nameOf } from "../../../spirv-binary/grammar.js";
import type { SpirvOutput } from "../emit.js";
import { addFeatures, propertiesOfUse } from "./features.js";
import { limitsOf } from "./limits.js";
import { addReliance, behaviorsOf, type Reliance } from "./reliance.js";

/** By execution model. */
const STAGES: readonly Stage[] = ["vertex", "tess-control", "tess-evaluation", "geometry", "fragment", "compute"];

type NameList = "deviceExtensions" | "properties" | "capabilities" | "extensions";

const NONE: readonly string[] = [];

/** `reliance` is for guest code, which counts on more of its host than Vulkan can see. */
export function needsOf(module: Module, { capabilities, extensions, uses }: SpirvOutput, reliance?: Reliance): Needs {
  const limits = limitsOf(module, uses, capabilities);
  const enabled: string[] = [];
  const needs: Required<Pick<Needs, NameList>> & Needs = {
    features: [],
    deviceExtensions: [],
    properties: [],
    limits,
    behaviors: reliance ? behaviorsOf(uses[0]!, reliance) : [],
    capabilities: [],
    extensions: [],
  };
  for (const use of uses) {
    addFeatures(enabled, use, module);
    for (const name of propertiesOfUse(use)) insert(needs.properties, name);
  }
  if (reliance) addReliance(enabled, limits, uses[0]!, reliance);
  let hasSubgroups = false;
  for (const capability of capabilities) {
    const choices = CAPABILITY_ENABLES[capability];
    if (choices !== undefined && !choices.some((choice) => enabled.includes(choice))) enabled.push(choices[0]!);
    insert(needs.capabilities, nameOf(Capability, capability));
    const kind = capability - Capability.GroupNonUniform;
    hasSubgroups ||= kind >= 0 && kind < SUBGROUP_OPERATIONS.length;
  }
  if (enabled.includes("rayQuery") || enabled.includes("rayTracingPipeline")) enabled.push("accelerationStructure");
  for (const name of enabled) {
    insert(name.startsWith("VK_") ? needs.deviceExtensions : needs.features, name);
    for (const extension of FEATURE_EXTENSIONS[name] ?? NONE) insert(needs.deviceExtensions, extension);
  }
  for (const name of extensions) {
    insert(needs.extensions, name);
    for (const extension of EXTENSION_ENABLES[name] ?? NONE) insert(needs.deviceExtensions, extension);
  }
  if (!hasSubgroups) return needs;
  const operations = SUBGROUP_OPERATIONS.filter((_, index) => capabilities.has(Capability.GroupNonUniform + index));
  // Each of the others implies the basic ones.
  needs.subgroupOperations = [...new Set(["basic" as const, ...operations])];
  needs.subgroupStages = [...new Set(module.entryPoints.flatMap(({ model }) => STAGES[model] ?? []))];
  return needs;
}

/** Into a sorted list, unless it is there. */
function insert(names: string[], name: string): void {
  if (names.includes(name)) return;
  let at = names.length;
  for (; at > 0 && names[at - 1]! > name; at--) names[at] = names[at - 1]!;
  names[at] = name;
}
