/**
 * Whether a wave may lie on several subgroups, with an invocation for each lane. That keeps the source's registers,
 * threads and length of code. Its price is a workgroup barrier wherever the subgroups have to wait for each other.
 */
import { shapeOf } from "../../analysis/shape.js";
import type { HostProfile } from "../../host/options.js";
import type { Func } from "../../ir/func.js";
import type { Block, Inst } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import type { Workgroup } from "../workgroup.js";
import { reachOf, type Survey } from "./survey.js";

/** What a barrier between subgroups costs, in instructions, and how many turns a loop is taken to have. */
const BARRIER_COST = 12;
const TURNS = 8;
/**
 * The share of a shader's time that barriers may add before several lanes in each invocation cost less. A workgroup of
 * one wave suffers most from those, since it leaves the GPU too few invocations. In one of several, a barrier also makes
 * the waves wait for each other. Both are from the GPU benchmark.
 */
const MOST_ADDED = { oneWave: 0.5, several: 0.01 };

export interface Split {
  /** Some operation spans the subgroups, and goes through shared memory. */
  throughMemory: boolean;
  /** More than one only where there are no subgroups, and the workgroup would be too large. */
  slots: number;
}

/** `hostSize` is 1 where there are no subgroups. A whole wave in one invocation is then the last resort. */
export function planSplit(
  fn: Func,
  workgroup: Workgroup,
  { across, reach }: Survey,
  hostSize: number,
  { sharedBytes, limits }: HostProfile,
): Split | null {
  const { waveSize, waves } = workgroup;
  // The further slots of so small a workgroup hold no thread, and mostly fold away.
  if (hostSize > 1 && workgroup.threads <= hostSize) return null;
  const throughMemory = reach > hostSize;
  const { maxComputeWorkGroupInvocations = Infinity, maxComputeWorkGroupSizeX = Infinity } = limits;
  const fits = (invocations: number): boolean =>
    invocations <= Math.min(maxComputeWorkGroupInvocations, maxComputeWorkGroupSizeX) &&
    (!throughMemory || hasRoomForLanes(invocations, workgroup.sharedBytes, sharedBytes));
  let slots = 1;
  while (slots < waveSize && !fits((waves * waveSize) / slots)) slots *= 2;
  if (slots > 1 && (hostSize > 1 || slots === waveSize)) return null;
  if (hostSize === 1) return { throughMemory: throughMemory || slots > 1, slots };

  const isWide = (inst: Inst): boolean => inst.op === op.anyLane || reachOf(inst, waveSize) > hostSize;
  const { loops } = shapeOf(fn);
  const runs = (block: Block): number => TURNS ** (loops.of(block)?.depth ?? 0);
  const total = (blocks: readonly Block[]): number => blocks.reduce((sum, block) => sum + runs(block), 0);
  const blocksOf = (insts: readonly Inst[]): Block[] => insts.map(({ block }) => block!);
  const barriers =
    2 * total(blocksOf(throughMemory ? across.filter(isWide) : [])) + total(blocksOf(fn.withOp(op.lockStep)));
  const work = fn.blocks.reduce((sum, block) => sum + runs(block) * block.insts.length, 0);
  return barriers * BARRIER_COST <= work * MOST_ADDED[waves === 1 ? "oneWave" : "several"]
    ? { throughMemory, slots }
    : null;
}

/** Half of what the guest leaves free is kept for votes, and for memory whose size is still to be guessed. */
export function hasRoomForLanes(lanes: number, guestBytes: number, hostBytes: number): boolean {
  return 4 * lanes <= (hostBytes - guestBytes) / 2;
}
