/** Runs a dispatch that has more workgroups than the device takes as several smaller ones. */

import type { Size3 } from "../../guests/state.js";
import { pastLimit } from "../../support/errors.js";
import { LIMITS } from "../../support/limits.js";
import { type Prepared, pastTimeLimit } from "../device.js";

export interface DispatchPart {
  firstGroup: Size3;
  groups: Size3;
}

export function fitsDevice(groups: Size3, most: Size3 | undefined): boolean {
  return most === undefined || groups.every((count, axis) => count <= most[axis]!);
}

export function splitDispatch(groups: Size3, most: Size3): DispatchPart[] {
  const [across, down, deep] = groups.map((count, axis) => Math.ceil(count / most[axis]!)) as [number, number, number];
  if (across * down * deep > LIMITS.dispatchParts) {
    throw pastLimit(
      `${groups.join(" x ")} workgroups take more than ${LIMITS.dispatchParts} dispatches on this device`,
      {
        advice: "Use larger workgroups, or several jobs.",
      },
    );
  }
  return Array.from({ length: across * down * deep }, (_, index): DispatchPart => {
    const row = Math.floor(index / across);
    const firstGroup: Size3 = [(index % across) * most[0], (row % down) * most[1], Math.floor(row / down) * most[2]];
    const along = (axis: 0 | 1 | 2): number => Math.min(most[axis], groups[axis] - firstGroup[axis]);
    return { firstGroup, groups: [along(0), along(1), along(2)] };
  });
}

/** The parts share one time limit. */
export function prepareInTurn<Part>(parts: readonly Part[], prepare: (part: Part) => Prepared): Prepared {
  const prepared: Prepared[] = [];
  const destroy = (): void => {
    for (const each of prepared) each.destroy();
  };
  try {
    for (const part of parts) prepared.push(prepare(part));
  } catch (error) {
    destroy();
    throw error;
  }
  const run = (timeLimitMs?: number): number =>
    prepared.reduce((spentMs, each) => {
      if (timeLimitMs !== undefined && spentMs > timeLimitMs) throw pastTimeLimit(timeLimitMs);
      return spentMs + each.run(timeLimitMs);
    }, 0);
  return { creationMs: prepared.reduce((sum, { creationMs }) => sum + creationMs, 0), run, destroy };
}
