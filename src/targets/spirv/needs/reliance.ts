/** What guest code leaves out because its profile said that the host would see to it. No validator can tell these. */

import type { NeededLimits } from "../../../host/limits.js";
import type { HostFeatures, HostProfile } from "../../../host/options.js";
import type { BufferResource, Needs, ResourceLayout } from "../../../host/reflection.js";
import type { Op } from "../../../ir/op.js";
import { op } from "../../../ir/ops/index.js";
import { ExecutionMode } from "../../../spirv-binary/enums.js";
import type { EntryUse } from "./survey.js";

export interface Reliance extends Pick<Needs, "subgroupSize" | "fullSubgroups"> {
  profile: HostProfile;
  layout: ResourceLayout;
}

const DENORMAL_MODES: readonly number[] = [ExecutionMode.DenormPreserve, ExecutionMode.DenormFlushToZero];
const ROUNDING_MODES: readonly number[] = [ExecutionMode.RoundingModeRTE, ExecutionMode.RoundingModeRTZ];

interface Relied {
  features: string[];
  behaviors: string[];
}

/** Adds the alignments to `limits`. */
export function relianceOf(
  { ops, entry }: EntryUse,
  { profile, layout, subgroupSize, fullSubgroups }: Reliance,
  limits: NeededLimits,
): Relied {
  const { ssbos, ubos } = layout;
  const images = layout.separate_images.concat(layout.images);
  const uses = (...rows: Op[]): boolean => rows.some((row) => ops.has(row));
  const offered = (relied: Partial<HostFeatures>): string[] =>
    (Object.keys(relied) as (keyof HostFeatures)[]).filter((name) => relied[name] && profile.features[name]);
  const isGuestMemory = ({ source }: BufferResource): boolean => source.kind === "memory";

  const features = offered({
    robustBufferAccess2:
      ssbos.length > 0 ||
      ubos.some(({ source }) => source.kind === "bank") ||
      images.some(({ shape }) => shape === "buffer"),
    robustImageAccess2:
      uses(op.fetch, op.imageRead, op.imageWrite, op.texelPointer) && images.some(({ shape }) => shape !== "buffer"),
    nullDescriptor: ssbos.some(isGuestMemory) || images.length > 0,
  });
  if (features.includes("robustBufferAccess2")) features.push("robustBufferAccess");
  if (subgroupSize !== undefined) features.push("subgroupSizeControl");
  if (fullSubgroups) features.push("computeFullSubgroups");

  const computes = uses(op.fadd, op.fsub, op.fmul, op.fdiv, op.fma);
  const sets = (modes: readonly number[]): boolean =>
    entry.modes.some(({ kind, operands }) => modes.includes(kind) && operands[0] === 32);
  const behaviors = offered({
    flushesDenormals: computes && !sets(DENORMAL_MODES),
    fusedFma: uses(op.fma),
    lockStepSubgroups: fullSubgroups === true && uses(op.memoryBarrier),
    roundsToNearest: computes && !sets(ROUNDING_MODES),
    saturatingConversions: uses(op.ftou, op.ftos),
  });
  if (ssbos.some(isGuestMemory)) limits.minStorageBufferOffsetAlignment = profile.storageBufferAlignment;
  if (ubos.some(isGuestMemory)) limits.minUniformBufferOffsetAlignment = profile.uniformBufferAlignment;
  return { features, behaviors };
}
