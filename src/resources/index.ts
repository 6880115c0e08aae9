/**
 * Lowers the guest's descriptors, memory and images to bindings and plain SPIR-V operations, and says what a host must
 * bind. Runs on SSA, after the wave's operations are gone and before structuring, which would invent phis.
 */
import type { Origin } from "../host/origins.js";
import type { Needs, ResourceLayout } from "../host/reflection.js";
import { orderBlocks } from "../ir/cfg.js";
import type { Module } from "../ir/module.js";
import { op } from "../ir/ops/index.js";
import { removeDeadCode } from "../opt/simplify/dead-code.js";
import { lowerImages } from "./images/index.js";
import { DescriptorTables } from "./images/tables.js";
import { Lowering, type ResourceContext } from "./lowering.js";
import { bindPointers } from "./memory/bind-pointers.js";
import { lowerMemory } from "./memory/index.js";
import { lowerParameters } from "./parameters.js";
import { pinDescriptors } from "./pin.js";
import { lowerPredicated } from "./predicated.js";
import { skipUnboundResources } from "./unbound.js";

export type { ResourceContext };

export interface LoweredResources {
  layout: ResourceLayout;
  needs: Pick<Needs, "pointers" | "codeInMemory">;
}

const CODE_ADDRESS = "codeAddress.low";
const isCodeAddress = (origin: Origin): boolean => origin.op === "host" && origin.word === CODE_ADDRESS;

/** Leaves work for `simplify`. */
export function lowerResources(module: Module, context: ResourceContext): LoweredResources {
  const fn = module.entryPoints[0]!.func;
  const lowering = new Lowering(module, fn, context);
  const tables = new DescriptorTables(lowering);
  orderBlocks(fn);
  skipUnboundResources(lowering);
  const findsItself = fn.withOp(op.hostWord).some((inst) => inst.data === CODE_ADDRESS);

  // Each step kills loads that would otherwise get a binding in the next.
  pinDescriptors(lowering, tables);
  lowerImages(lowering, tables);
  removeDeadCode(fn);
  if (bindPointers(lowering)) removeDeadCode(fn);
  const pointers = lowerMemory(lowering);
  if (lowering.alignment.trustsMemory) {
    lowering.assume("memory", "aligned addresses", "the pointers and offsets that the code loads were not given");
  }
  lowerPredicated(fn);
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
  // A kernel's file holds absolute pointers into itself, which the code may have found by its own address.
  if (origins.exported.some(isCodeAddress) || (context.state.kernel && pointers && findsItself)) {
    needs.codeInMemory = true;
  }
  return { layout, needs };
}
