/**
 * Lowers the guest's descriptors, memory and images to bindings and plain SPIR-V operations, and says what a host must
 * bind. Runs on SSA, after the wave's operations are gone and before structuring, which would invent phis.
 */

import type { Assumption } from "../host/assumptions.js";
import { ASSUMED, assume } from "../host/assumptions.js";
import type { Origin, ReadWord } from "../host/origins.js";
import type { Needs, ResourceLayout } from "../host/reflection.js";
import { orderBlocks } from "../ir/cfg.js";
import type { Func } from "../ir/func.js";
import type { Module } from "../ir/module.js";
import { op } from "../ir/ops/index.js";
import { removeDeadCode } from "../opt/simplify/dead-code.js";
import type { ResourceInputs } from "./context.js";
import { ResourceContext } from "./context.js";
import { foldByRanges, GUARDS } from "./fold-ranges.js";
import { lowerImages } from "./images/index.js";
import { DescriptorTables } from "./images/tables.js";
import { bindPointers } from "./memory/bind-pointers.js";
import { lowerMemory } from "./memory/index.js";
import { acquireAfterAwaited } from "./memory/order.js";
import { lowerVertexFetches } from "./memory/vertex-inputs.js";
import { lowerParameters } from "./parameters.js";
import { pinDescriptors } from "./pin.js";
import { lowerPredicated } from "./predicated.js";
import { skipUnboundResources } from "./unbound.js";

export interface LoweredResources {
  layout: ResourceLayout;
  needs: Pick<Needs, "pointers" | "codeInMemory" | "maxGroups">;
  assumptions: Assumption[];
  /** Whether any access asks for an order. */
  isCoherent: boolean;
}

const CODE_ADDRESS = "codeAddress.low";
const isCodeAddress = (origin: Origin): boolean => origin.op === "host" && origin.word === CODE_ADDRESS;

/** Leaves work for `simplify`. */
export function lowerResources(
  module: Module,
  fn: Func,
  inputs: ResourceInputs,
  read: readonly ReadWord[] = [],
): LoweredResources {
  const cx = new ResourceContext(module, fn, inputs);
  const tables = new DescriptorTables(cx);
  orderBlocks(fn);
  skipUnboundResources(cx);
  const findsItself = fn.withOp(op.hostWord).some((inst) => inst.data === CODE_ADDRESS);

  const isCoherent = acquireAfterAwaited(fn);

  // Each step kills loads that would otherwise get a binding in the next.
  pinDescriptors(cx, tables);
  lowerImages(cx, tables);
  removeDeadCode(fn);
  if (bindPointers(cx)) removeDeadCode(fn);
  const vertexBuffers = cx.host.vertexInputs && cx.stage === "vertex" ? lowerVertexFetches(cx) : [];
  const { pointers, overflows } = lowerMemory(cx);
  if (cx.alignment.trustsMemory) {
    assume(
      cx.assumptions,
      ASSUMED.alignedAddresses,
      "aligned addresses",
      "the pointers and offsets that the code loads were not given",
    );
  }
  lowerPredicated(fn, cx.stage === "compute");
  lowerParameters(cx);
  if (cx.stage === "compute") foldByRanges(cx, fn.withOp(GUARDS));

  const { bindings, origins } = cx;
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
  if (vertexBuffers.length > 0) layout.vertexBuffers = vertexBuffers;
  if (tables.specialized.length > 0) layout.specializedTables = tables.specialized;
  const { missingFormats, missingStorageFormats } = cx.host.profile;
  if (cx.descriptors && bindings.sampledImages.length + bindings.storageImages.length > 0) {
    Object.assign(layout, missingFormats && { missingFormats }, missingStorageFormats && { missingStorageFormats });
  }
  const needs: LoweredResources["needs"] = pointers ? { pointers } : {};
  // A kernel's file holds absolute pointers into itself, which the code may have found by its own address.
  if (origins.exported.some(isCodeAddress) || (cx.rules.kernel && pointers && findsItself)) {
    needs.codeInMemory = true;
  }
  for (const word of read) origins.adopt(word);
  return { layout, needs, assumptions: cx.assumptions, isCoherent: isCoherent || overflows };
}
