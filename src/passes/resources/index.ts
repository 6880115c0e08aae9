/**
 * Lowers the guest's descriptors, memory and images to bindings and plain SPIR-V operations, and says what a host must
 * bind. Runs on SSA, after the wave's operations are gone and before structuring, which would invent phis.
 */
import type { Needs, ResourceLayout } from "../../host/reflection.js";
import { orderBlocks } from "../../ir/cfg.js";
import type { Module } from "../../ir/module.js";
import { removeDeadCode } from "../simplify/dead-code.js";
import { lowerImages } from "./images/index.js";
import { DescriptorTables } from "./images/tables.js";
import { Lowering, type ResourceContext } from "./lowering.js";
import { bindPointers } from "./memory/bind-pointers.js";
import { lowerMemory } from "./memory/index.js";
import { lowerParameters } from "./parameters.js";
import { pinDescriptors } from "./pin.js";
import { lowerPredicated } from "./predicated.js";

export type { ResourceContext };

export interface LoweredResources {
  layout: ResourceLayout;
  needs: Pick<Needs, "pointers" | "codeInMemory">;
}

/** Leaves work for `simplify`. */
export function lowerResources(module: Module, context: ResourceContext): LoweredResources {
  const fn = module.entryPoints[0]!.func;
  const lowering = new Lowering(module, fn, context);
  const tables = new DescriptorTables(lowering);
  orderBlocks(fn);

  // Each step kills loads that would otherwise get a binding in the next.
  pinDescriptors(lowering, tables);
  lowerImages(lowering, tables);
  removeDeadCode(fn);
  bindPointers(lowering);
  removeDeadCode(fn);
  const pointers = lowerMemory(lowering);
  lowerPredicated(fn);
  removeDeadCode(fn);
  lowerParameters(lowering);

  const { bindings, origins } = lowering;
  const layout: ResourceLayout = {
    ssbos: bindings.ssbos,
    ubos: bindings.ubos,
    separate_images: bindings.sampledImages,
    separate_samplers: bindings.samplers,
    images: bindings.storageImages,
    push_constants: bindings.pushConstants,
    origins: origins.exported,
    specialized: origins.specialized,
  };
  const needs: LoweredResources["needs"] = pointers ? { pointers } : {};
  if (origins.exported.some((origin) => origin.op === "host" && origin.word === "codeAddress.low"))
    needs.codeInMemory = true;
  return { layout, needs };
}
