/**
 * Operations across a wave that lies on a group of invocations. Each invocation carries `slots` lanes: its slot k is
 * the lane k × width + its own number, so that neighbours stay neighbours and a ballot is one host ballot a slot.
 */
import type { Builder } from "../../ir/builder.js";
import type { Inst } from "../../ir/inst.js";
import type { Global, Module } from "../../ir/module.js";
import { op } from "../../ir/ops/index.js";
import { arrayType, type Type, U32 } from "../../ir/types.js";
import { StorageClass } from "../../spirv-binary/enums.js";
import type { Exchange } from "./exchange.js";
import { choose, type Move, permuteWithin } from "./permute.js";
import { hasBit, laneId } from "./place.js";
import type { Seating } from "./seating.js";

/** A value in each slot. */
export type Slots = readonly Inst[];

/** From this many slots on, a store and a load for each cost less than a shuffle for each pair. */
const MIN_STAGED_SLOTS = 4;

export class Wave {
  readonly exchange: Exchange;
  readonly slots: number;
  private readonly tables = new Map<Type, Global>();
  private staging: Global | undefined;

  constructor(
    private readonly module: Module,
    private readonly seating: Seating,
  ) {
    this.exchange = seating.exchange;
    this.slots = seating.seats.length;
  }

  any(b: Builder, conditions: Slots): Inst {
    const either = conditions.reduce((some, condition) => b.or(some, condition));
    return either.op === op.constant ? either : this.exchange.any(b, either);
  }

  ballot(b: Builder, conditions: Slots, type: Type): Inst {
    const [low, high] = this.ballotWords(b, conditions);
    return type === U32 ? low : b.pack64(low, high);
  }

  anyInQuad(b: Builder, conditions: Slots): Slots {
    const orNeighbour = (values: Slots, bits: number): Slots => {
      const sources = Array.from({ length: this.module.waveSize }, (_, lane) => lane ^ bits);
      return this.permute(b, values, sources).map((neighbour, slot) => b.or(values[slot]!, neighbour));
    };
    return orNeighbour(orNeighbour(conditions, 1), 2);
  }

  readLane(b: Builder, values: Slots, lane: Inst): Inst {
    return this.exchange.broadcast(b, this.pickSlot(b, values, lane), this.invocationOf(b, lane));
  }

  readFirstLane(b: Builder, values: Slots, conditions: Slots, orLast: boolean): Inst {
    if (conditions[0] === b.bool(true) && this.exchange.first) return this.exchange.first(b, values[0]!);
    const [low, high] = this.ballotWords(b, conditions).map((word) => b.op(op.findLsb, word));
    // With no bit set in either word, the least is -1.
    const first = high === b.u32(-1) ? low! : b.op(op.umin, low!, b.op(op.bitOr, high!, b.u32(32)));
    return this.readLane(
      b,
      values,
      orLast ? b.op(op.bitAnd, first, b.u32(this.module.waveSize - 1)) : b.op(op.smax, first, b.u32(0)),
    );
  }

  shuffle(b: Builder, values: Slots, lanes: Slots): Slots {
    if (this.exchange.width === 1 && this.slots > 1) return this.shuffleThroughTable(b, values, lanes);
    const { stagingWords } = this.seating;
    if (this.slots >= MIN_STAGED_SLOTS && stagingWords !== undefined && values[0]!.type === U32) {
      return this.shuffleThroughShared(b, values, lanes, stagingWords);
    }
    return lanes.map((lane) => {
      const from = this.invocationOf(b, lane);
      return this.pickSlot(
        b,
        values.map((value) => this.exchange.shuffle(b, value, from)),
        lane,
      );
    });
  }

  permute(b: Builder, values: Slots, sources: readonly number[]): Slots {
    const { width, lane } = this.exchange;
    const slotOf = ([, from]: Move): number => Math.floor(from / width) % this.slots;
    return values.map((_, slot) => {
      const moves = sources.slice(slot * width, (slot + 1) * width).map((from, to): Move => [to, from]);
      return choose(b, { first: 0, span: width, lane }, moves, slotOf, (source) => {
        const own = moves.filter((move) => slotOf(move) === source).map(([to, from]): Move => [to, from % width]);
        return permuteWithin(b, this.exchange, values[source]!, own);
      });
    });
  }

  private ballotWords(b: Builder, conditions: Slots): [Inst, Inst] {
    const words: [Inst, Inst] = [b.u32(0), b.u32(0)];
    for (const [slot, condition] of conditions.entries()) {
      if (condition === b.bool(false)) continue;
      const first = slot * this.exchange.width;
      for (const [index, bits] of this.exchange.ballot(b, condition).entries()) {
        const at = (first >> 5) + index;
        words[at] = b.op(op.bitOr, words[at]!, b.op(op.shl, bits, b.u32(first & 31)));
      }
    }
    return words;
  }

  private invocationOf(b: Builder, lane: Inst): Inst {
    return b.op(op.bitAnd, lane, b.u32(this.exchange.width - 1));
  }

  /** The value in the slot that `lane` lies in, by a tree of selects. */
  private pickSlot(b: Builder, values: Slots, lane: Inst): Inst {
    let rest = values;
    for (let bit = Math.log2(this.exchange.width); rest.length > 1; bit++) {
      const isOdd = hasBit(b, lane, b.u32(bit));
      rest = rest.flatMap((even, index, all) => (index % 2 === 0 ? [b.select(isOdd, all[index + 1]!, even)] : []));
    }
    return rest[0]!;
  }

  private shuffleThroughShared(b: Builder, values: Slots, lanes: Slots, words: number): Slots {
    const { waveSize } = this.module;
    this.staging ??= this.module.addVariable(StorageClass.Workgroup, arrayType(U32, words), "lanes");
    const first = b.op(op.shl, this.seating.waveId, b.u32(Math.log2(waveSize)));
    const wordOf = (lane: Inst): Inst =>
      b.accessChain(this.staging!, b.op(op.bitOr, first, b.op(op.bitAnd, lane, b.u32(waveSize - 1))));
    for (const [slot, seat] of this.seating.seats.entries()) b.store(wordOf(laneId(b, seat)), values[slot]!);
    b.op(op.lockStep);
    const read = lanes.map((lane) => b.load(wordOf(lane)));
    b.op(op.lockStep);
    return read;
  }

  /** Where one invocation is the whole wave, an array takes less code than a tree of selects for each lane. */
  private shuffleThroughTable(b: Builder, values: Slots, lanes: Slots): Slots {
    const { type } = values[0]!;
    const table =
      this.tables.get(type) ?? this.module.addVariable(StorageClass.Private, arrayType(type, this.slots), "lanes");
    this.tables.set(type, table);
    for (const [slot, value] of values.entries()) b.store(b.accessChain(table, b.u32(slot)), value);
    return lanes.map((lane) => b.load(b.accessChain(table, b.op(op.bitAnd, lane, b.u32(this.slots - 1)))));
  }
}
