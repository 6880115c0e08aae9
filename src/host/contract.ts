/** The one check of what an output needs against what its host has. */

import { unsupported } from "../support/errors.js";
import { concatMap } from "../support/lists.js";
import { ASSUMED, type Assumption, assumption } from "./assumptions.js";
import { CORE_FEATURES, profileFeatureOf } from "./features.js";
import { type HostLimits, type Limit, meetsLimit, type NeededLimits, PROFILE_FIELDS } from "./limits.js";
import type { HostProfile, HostSettings } from "./options.js";
import type { Needs } from "./reflection.js";
import { FEATURE_EXTENSIONS } from "./vulkan-tables.js";

type StatedProfile = NonNullable<HostSettings["profile"]>;
type Flags = Record<string, boolean | undefined>;
type Limited = Pick<Needs, "limits">;

const ADVICE = "If the device has it, say so in the host's profile. `wavelift profile` prints a device's.";

/** For guest code, which may use nothing that the profile does not promise. */
export function checkGuestNeeds(needs: Needs, profile: HostProfile, stated?: StatedProfile): Assumption[] {
  const has = profile.features as object as Flags;
  refuse(featuresOf(needs).filter((name) => !has[profileFeatureOf(name)] && !CORE_FEATURES.includes(name)));
  if (needs.subgroupOperations)
    refuse(missingOfSubgroups(needs, profile.subgroupSize === undefined ? { subgroupOperations: [] } : profile));
  return checkGuestLimits(needs, profile, stated);
}

/** A limit that the host has not stated is only the least of many GPUs, so a shader beyond it is reported. */
export function checkGuestLimits(needs: Limited, profile: HostProfile, stated?: StatedProfile): Assumption[] {
  if (stated !== undefined) checkLimits(needs, stated);
  return beyondLimits(needs, profile).map(({ limit, needed, offered }) => {
    const reason = `the shader needs a ${limit} of ${needed}, and some hosts have ${offered}`;
    return assumption(
      limit === "maxComputeSharedMemorySize" ? ASSUMED.hostSharedBytes : ASSUMED.hostLimit,
      needed,
      reason,
    );
  });
}

/** For SPIR-V input, whose needs are its author's choice: only what the host has denied is refused. */
export function checkStatedNeeds(needs: Needs, stated?: StatedProfile): void {
  if (stated === undefined) return;
  const has = (stated.features ?? {}) as Flags;
  refuse(featuresOf(needs).filter((name) => has[profileFeatureOf(name)] === false));
  refuse(missingOfSubgroups(needs, stated));
  checkLimits(needs, stated);
}

/** What a device must have to run all of several modules. */
export function mergedNeeds(all: readonly Needs[]): Needs {
  const lists: Record<string, unknown[]> = { features: [] };
  const limits: NeededLimits = {};
  for (const needs of all) {
    for (const [field, list] of Object.entries(needs)) {
      if (Array.isArray(list)) lists[field] = [...new Set([...(lists[field] ?? []), ...list])];
    }
    for (const [limit, value] of Object.entries(needs.limits ?? {}) as [Limit, number][]) {
      if (limits[limit] === undefined || !meetsLimit(limit, limits[limit], value)) limits[limit] = value;
    }
  }
  return { ...(lists as Pick<Needs, "features">), limits };
}

/** An extension counts only where no feature stands for it. */
function featuresOf({ features, properties = [], deviceExtensions = [] }: Needs): string[] {
  const covered = concatMap(features, (feature) => FEATURE_EXTENSIONS[feature] ?? []);
  return features.concat(
    properties,
    deviceExtensions.filter((extension) => !covered.includes(extension)),
  );
}

function missingOfSubgroups(needs: Needs, { subgroupOperations, subgroupStages }: StatedProfile): string[] {
  const outside = (needed: readonly string[] = [], offered: readonly string[] = needed): string[] =>
    needed.filter((each) => !offered.includes(each));
  return [
    ...outside(needs.subgroupOperations, subgroupOperations).map((kind) => `${kind} subgroup operations`),
    ...outside(needs.subgroupStages, subgroupStages).map((stage) => `subgroup operations in ${stage} shaders`),
  ];
}

function refuse(missing: readonly string[]): void {
  if (missing.length === 0) return;
  const named = missing.map((name) => (profileFeatureOf(name) === name ? name : `${name} (${profileFeatureOf(name)})`));
  throw unsupported(`the shader needs ${named.join(" and ")}, which the host lacks`, { advice: ADVICE });
}

function checkLimits(needs: Limited, stated: StatedProfile): void {
  const [first] = beyondLimits(needs, stated);
  if (first === undefined) return;
  const { limit, needed, offered } = first;
  if (limit !== "maxComputeSharedMemorySize") {
    throw unsupported(`the shader needs a ${limit} of ${needed}, and the host has ${offered}`, { advice: ADVICE });
  }
  throw unsupported(`the shader needs ${needed} bytes of shared memory, and the host has ${offered}`, {
    advice: "If the guest uses less than it declares, set the state's sharedBytes.",
  });
}

function beyondLimits(
  { limits = {} }: Limited,
  host: StatedProfile,
): { limit: Limit; needed: number; offered: number }[] {
  const beyond = [];
  for (const name in limits) {
    const limit = name as Limit;
    const needed = limits[limit]!;
    const offered =
      host.limits?.[limit as keyof HostLimits] ?? host[PROFILE_FIELDS[limit as keyof typeof PROFILE_FIELDS]];
    if (offered !== undefined && !meetsLimit(limit, offered, needed)) beyond.push({ limit, needed, offered });
  }
  return beyond;
}
