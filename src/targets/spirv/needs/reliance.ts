/** What guest code leaves out because its profile said that the host would see to it. No validator can tell these. */

import type { NeededLimits } from "../../../host/limits.js";
import type { HostFeatures, HostProfile } from "../../../host/options.js";
import type { BufferResource, ImageResource, Needs, ResourceLayout } from "../../../host/reflection.js";
import { OpSet } from "../../../ir/op.js";
import { op } from "../../../ir/ops/index.js";
import { ExecutionMode } from "../../../spirv-binary/enums.js";
import type { EntryUse } from "./survey.js";

export interface Reliance extends Pick<Needs, "subgroupSize" | "fullSubgroups"> {
  profile: HostProfile;
  layout: ResourceLayout;
}

const DENORMAL_MODES: readonly number[] = [ExecutionMode.DenormPreserve, ExecutionMode.DenormFlushToZero];
const ROUNDING_MODES: readonly number[] = [ExecutionMode.RoundingModeRTE, ExecutionMode.RoundingModeRTZ];

const READS_TEXELS = new OpSet([op.fetch, op.imageRead, op.imageWrite, op.texelPointer]);
const COMPUTES = new OpSet([op.fadd, op.fsub, op.fmul, op.fdiv, op.fma]);

const isGuestMemory = ({ source }: BufferResource): boolean => source.kind === "memory";
const isBank = ({ source }: BufferResource): boolean => source.kind === "bank";
const isTexelBuffer = ({ shape }: ImageResource): boolean => shape === "buffer";

/** Adds the features, and the alignments. */
export function addReliance(features: string[], limits: NeededLimits, { survey }: EntryUse, reliance: Reliance): void {
  const { profile, layout } = reliance;
  const { ssbos, ubos } = layout;
  const images = layout.separate_images.concat(layout.images);
  const { robustBufferAccess2, robustImageAccess2, nullDescriptor } = profile.features;
  if (robustBufferAccess2 && (ssbos.length > 0 || ubos.some(isBank) || images.some(isTexelBuffer))) {
    features.push("robustBufferAccess2", "robustBufferAccess");
  }
  if (layout.vertexBuffers) features.push("robustBufferAccess");
  if (robustImageAccess2 && !images.every(isTexelBuffer) && survey.ops.some((row) => READS_TEXELS.has(row))) {
    features.push("robustImageAccess2");
  }
  if (nullDescriptor && (ssbos.some(isGuestMemory) || images.length > 0)) features.push("nullDescriptor");
  if (reliance.subgroupSize !== undefined) features.push("subgroupSizeControl");
  if (reliance.fullSubgroups) features.push("computeFullSubgroups");
  if (ssbos.some(isGuestMemory)) limits.minStorageBufferOffsetAlignment = profile.storageBufferAlignment;
  if (ubos.some(isGuestMemory)) limits.minUniformBufferOffsetAlignment = profile.uniformBufferAlignment;
}

export function behaviorsOf({ entry, survey: { ops } }: EntryUse, { profile, fullSubgroups }: Reliance): string[] {
  const has = profile.features;
  const computes = ops.some((row) => COMPUTES.has(row));
  const sets = (modes: readonly number[]): boolean =>
    entry.modes.some(({ kind, operands }) => modes.includes(kind) && operands[0] === 32);
  const behaviors: (keyof HostFeatures)[] = [];
  if (has.flushesDenormals && computes && !sets(DENORMAL_MODES)) behaviors.push("flushesDenormals");
  if (has.fusedFma && ops.includes(op.fma)) behaviors.push("fusedFma");
  if (has.lockStepSubgroups && fullSubgroups && ops.includes(op.memoryBarrier)) behaviors.push("lockStepSubgroups");
  if (has.roundsToNearest && computes && !sets(ROUNDING_MODES)) behaviors.push("roundsToNearest");
  if (has.saturatingConversions && (ops.includes(op.ftou) || ops.includes(op.ftos))) {
    behaviors.push("saturatingConversions");
  }
  return behaviors;
}
