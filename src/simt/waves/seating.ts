/** Which guest lanes an invocation stands for, and the ids that follow from that. */

import type { Size3 } from "../../guests/state.js";
import type { Builder } from "../../ir/builder.js";
import { loadBuiltIn } from "../../ir/built-ins.js";
import type { Inst } from "../../ir/inst.js";
import type { Module } from "../../ir/module.js";
import { op } from "../../ir/ops/index.js";
import { U32, vectorType } from "../../ir/types.js";
import { BuiltIn } from "../../spirv-binary/enums.js";
import { alone, type Exchange, subgroupSlice, wholeSubgroup } from "./exchange.js";
import { throughMemory } from "./memory-exchange.js";
import type { WavePlan } from "./mode.js";
import type { Place } from "./place.js";
import { hasRoomForLanes } from "./split.js";

const UVEC3 = vectorType(U32, 3);

/** One guest lane of an invocation. All its values are made at the function's entry. */
interface Seat extends Place {
  readonly exists: Inst;
  readonly localId: readonly Inst[];
}

export interface Seating {
  readonly exchange: Exchange;
  readonly seats: readonly Seat[];
  readonly waveId: Inst;
  /** For what reaches past a subgroup, where the wave lies on several. */
  readonly wide?: Exchange;
  /** Where shared memory has room for a word from each lane: how many lanes the workgroup has. */
  readonly stagingWords?: number;
}

export function axesOf(b: Builder, module: Module, builtIn: number): Inst[] {
  const vector = loadBuiltIn(b, module, builtIn, UVEC3);
  return [0, 1, 2].map((axis) => b.extract(vector, axis));
}

/** Each invocation is the guest thread with the same ids. */
export function seatThreads(b: Builder, module: Module): Seating {
  const { waveSize } = module;
  const index = loadBuiltIn(b, module, BuiltIn.LocalInvocationIndex, U32);
  const lane = b.op(op.bitAnd, index, b.u32(waveSize - 1));
  const localId = axesOf(b, module, BuiltIn.LocalInvocationId);
  return {
    exchange: alone(b),
    seats: [{ first: 0, span: waveSize, lane, exists: b.bool(true), localId }],
    waveId: divide(b, index, waveSize),
  };
}

/** The workgroup's lanes, filled up to whole waves and whole subgroups. */
export function paddedLanes(size: Size3, waveSize: number, { subgroupSize }: WavePlan): number {
  const unit = Math.max(waveSize, subgroupSize);
  return Math.ceil((size[0] * size[1] * size[2]) / unit) * unit;
}

/**
 * Vulkan does not say which local ids share a subgroup, so guest lanes are numbered by subgroup instead, and their
 * local ids derived from that.
 */
export function seatWaves(b: Builder, module: Module, size: Size3, plan: WavePlan, hostSharedBytes: number): Seating {
  const { waveSize } = module;
  const { slots } = plan;
  const hasSubgroups = plan.subgroupSize > 1;
  // Without subgroups, the invocations that carry a wave stand for one.
  const subgroupSize = hasSubgroups || !plan.throughMemory ? plan.subgroupSize : waveSize / slots;
  const count = size[0] * size[1] * size[2];
  const lanes = paddedLanes(size, waveSize, plan);
  const builtIn = (which: number): Inst => loadBuiltIn(b, module, which, U32);
  const place = builtIn(hasSubgroups ? BuiltIn.SubgroupLocalInvocationId : BuiltIn.LocalInvocationIndex);
  const hostLane = b.op(op.bitAnd, place, b.u32(subgroupSize - 1));
  const isOnlySubgroup = lanes === subgroupSize * slots;
  const ownSubgroup = (): Inst => (hasSubgroups ? builtIn(BuiltIn.SubgroupId) : divide(b, place, subgroupSize));
  const subgroup = isOnlySubgroup ? b.u32(0) : ownSubgroup();
  const firstIndex = b.op(op.iadd, b.op(op.shl, subgroup, b.u32(Math.log2(subgroupSize * slots))), hostLane);
  const waveId =
    subgroupSize * slots === waveSize ? subgroup : lanes === waveSize ? b.u32(0) : divide(b, firstIndex, waveSize);
  const part = hasSubgroups ? subgroupExchange(b, subgroupSize, waveSize, hostLane) : alone(b);
  const width = waveSize / slots;
  const lane = hasSubgroups ? b.op(op.bitAnd, firstIndex, b.u32(width - 1)) : hostLane;
  const wide = plan.throughMemory ? throughMemory(b, module, part, { width, lane, waveId, all: lanes / slots }) : part;
  const exchange = hasSubgroups ? part : wide;
  const holdsWave = exchange.width * slots === waveSize;

  const seats = Array.from({ length: slots }, (_, slot): Seat => {
    const first = slot * exchange.width;
    const index = b.op(op.iadd, firstIndex, b.u32(first));
    return {
      first,
      span: holdsWave ? exchange.width : waveSize,
      lane: holdsWave ? exchange.lane : b.op(op.bitAnd, index, b.u32(waveSize - 1)),
      exists: isOnlySubgroup && first >= count ? b.bool(false) : b.op(op.ult, index, b.u32(count)),
      localId: splitIndex(b, index, size),
    };
  });
  const stagingWords = hasRoomForLanes(lanes, module.sharedBytes, hostSharedBytes) ? lanes : undefined;
  return { exchange, seats, waveId, wide, stagingWords };
}

/** In graphics stages whatever shares a subgroup is a wave, and the lanes that it lacks are absent. */
export function seatGraphics(b: Builder, exchange: Exchange): Seating {
  const seat = { first: 0, span: exchange.width, lane: exchange.lane, exists: b.bool(true), localId: [] };
  return { exchange, seats: [seat], waveId: b.u32(0) };
}

export function subgroupExchange(b: Builder, subgroupSize: number, waveSize: number, hostLane: Inst): Exchange {
  return subgroupSize > waveSize
    ? subgroupSlice(b, waveSize, subgroupSize, hostLane)
    : wholeSubgroup(subgroupSize, hostLane);
}

function splitIndex(b: Builder, index: Inst, [width, height, depth]: Size3): Inst[] {
  const row = divide(b, index, width);
  const x = height * depth === 1 ? index : remainder(b, index, width);
  return [x, depth === 1 ? row : remainder(b, row, height), divide(b, row, height)];
}

const isPowerOfTwo = (number: number): boolean => (number & (number - 1)) === 0;

function divide(b: Builder, value: Inst, divisor: number): Inst {
  return isPowerOfTwo(divisor) ? b.op(op.lshr, value, b.u32(Math.log2(divisor))) : b.op(op.udiv, value, b.u32(divisor));
}

function remainder(b: Builder, value: Inst, divisor: number): Inst {
  return isPowerOfTwo(divisor) ? b.op(op.bitAnd, value, b.u32(divisor - 1)) : b.op(op.umod, value, b.u32(divisor));
}
