/** Chooses the cheapest wave mode that is exact for a compute shader, and how its lanes lie on the host's invocations. */

import type { HostProfile } from "../../host/options.js";
import type { WaveMode } from "../../host/reflection.js";
import { unsupported } from "../../support/errors.js";
import type { MemoryObjects } from "../races/objects.js";
import type { Split } from "./split.js";
import type { Survey, WaveReason } from "./survey.js";

export interface WaveRequest {
  waveSize: number;
  profile: HostProfile;
  /** The host's subgroup size, where it has subgroups. */
  hostSize: number | undefined;
  /** The mode that the user asks for. */
  forced: WaveMode | undefined;
  /** The user accepts a result that may differ from the guest's. */
  approximate: boolean;
  objects: MemoryObjects;
  /** The user knows that no lane counts on its wave's order of accesses. */
  ignoreLockStep?: boolean;
  /** Workgroup ids count from one that the host gives. */
  groupOffset?: boolean;
  /** Set where the whole wave runs each wave operation, with its masks as values: why it does. */
  whyMasked: WaveReason | null;
}

export interface WavePlan {
  mode: WaveMode;
  /** Why a cheaper mode would not do. */
  reason?: string;
  /** The size of the host's subgroups; 1 where no subgroup operation is used. */
  subgroupSize: number;
  /** The guest lanes that each invocation carries. */
  slots: number;
  /** The wave lies on several subgroups, which exchange values through shared memory. */
  throughMemory?: boolean;
}

const PER_THREAD: WavePlan = { mode: "lane", subgroupSize: 1, slots: 1 };

export function planCompute(request: WaveRequest, survey: Survey, planSplit: () => Split | null): WavePlan {
  const { waveSize, forced, hostSize = 1 } = request;
  const why = request.whyMasked ?? survey.whyWave;
  if (why === null && (forced ?? "lane") === "lane") return PER_THREAD;
  const cause = why === null ? `${forced} mode was asked for` : describe(why);
  if (forced === "lane") {
    throw unsupported(`lane mode cannot run this shader: ${why!.reason}`, {
      offset: why!.offset,
      advice: "Leave the wave mode to wavelift.",
    });
  }

  if (hostSize >= waveSize) {
    const mode = forced ?? "subgroup";
    return { mode, reason: `${cause}, and ${holds(hostSize, waveSize)}`, subgroupSize: hostSize, slots: 1 };
  }
  const misfit = narrower(hostSize, waveSize);
  if (forced === "subgroup") {
    throw unsupported(`subgroup mode cannot run this shader: ${misfit}`, {
      advice: "Use the emulated mode, or leave the choice to wavelift.",
    });
  }
  const split = forced && hostSize > 1 ? null : planSplit();
  const plan = { subgroupSize: hostSize, slots: waveSize / hostSize, ...split };
  if (split === null || split.throughMemory || hostSize === 1) {
    return { mode: "emulated", reason: `${cause}, and ${misfit}`, ...plan };
  }
  return { mode: "subgroup", reason: `${cause}, and no value moves beyond a group of ${survey.reach} lanes`, ...plan };
}

export function describe({ reason, offset = -1 }: WaveReason): string {
  return offset < 0 ? reason : `${reason} (at 0x${offset.toString(16)})`;
}

function holds(hostSize: number, waveSize: number): string {
  return `the host's subgroup holds ${hostSize === waveSize ? "one wave" : `${hostSize / waveSize} waves`} of ${waveSize}`;
}

function narrower(hostSize: number, waveSize: number): string {
  if (hostSize === 1) return "the host has no subgroups";
  return `the host's subgroup of ${hostSize} is narrower than the wave of ${waveSize}`;
}
