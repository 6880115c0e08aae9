/**
 * Replaces the wave operations by the host's, and repeats the work of a lane for each that the invocation carries.
 * What the whole wave shares is done once. With a wave of 64 on subgroups of 32:
 *
 *   v = load(laneId)            v0 = load(lane);  v1 = load(lane + 32)
 *   m = ballot(v < s)      →    m = pack64(subgroupBallot(v0 < s), subgroupBallot(v1 < s))
 *
 * A region of per-thread code is repeated whole, with its branches: one lane runs through it after the other.
 */
import type { Uniformity } from "../../analysis/uniformity.js";
import { Builder } from "../../ir/builder.js";
import { orderBlocks } from "../../ir/cfg.js";
import type { Func } from "../../ir/func.js";
import { guestAccessOf } from "../../ir/guest.js";
import type { Block, Inst } from "../../ir/inst.js";
import type { Module } from "../../ir/module.js";
import { Effect, OpSet } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import { rewriteOps } from "../../ir/rewrite.js";
import { pastLimit } from "../../support/errors.js";
import { LIMITS } from "../../support/limits.js";
import { type Slots, Wave } from "./across.js";
import { combineLanes } from "./combine.js";
import { countBelow, laneBit, laneId } from "./place.js";
import type { Seating } from "./seating.js";
import { reachOf } from "./survey.js";
import type { ThreadRegion } from "./thread-regions.js";

const OWN = new OpSet([op.laneExists, op.laneId, op.localId, op.waveId, op.laneBit, op.countBelow]);

/** `uniformity` is of the wave; it is null where nothing crosses lanes. */
export function spreadLanes(
  module: Module,
  fn: Func,
  seat: (entry: Builder) => Seating,
  uniformity: Uniformity | null,
  regions: readonly ThreadRegion[] = [],
): void {
  const b = new Builder(fn);
  const entry = b.block;
  const entryInsts = entry.insts;
  const idBound = fn.idBound;
  entry.insts = [];
  const seating = seat(b);
  // Most shaders are per-thread code by now, and need only their ids.
  if (uniformity === null) {
    entry.insts = entry.insts.concat(entryInsts);
    rewriteOps(fn, OWN, (inst, at) => lowerOwn(at, seating, 0, inst, inst.args[0]));
    return;
  }
  checkGrowth([entryInsts, ...fn.blocks.slice(1).map(({ insts }) => insts)], seating.seats.length, uniformity);
  const spreader = new Spreader(module, b, seating, uniformity, idBound);
  const regionAt = new Map(regions.map((region) => [region.first, blocksOf(region)]));
  const inRegions = new Set([...regionAt.values()].flat());
  const phis = fn.blocks.flatMap((block) => (inRegions.has(block) ? [] : spreader.repeatPhis(block)));
  for (const block of fn.blocks.slice()) {
    if (regionAt.has(block)) spreader.repeatRegion(regionAt.get(block)!);
    else if (!inRegions.has(block)) spreader.visit(block, block === entry ? entryInsts : block.insts.splice(0));
  }
  for (const phi of phis) spreader.fillPhi(phi);
  orderBlocks(fn);
}

/** With dominators first, and the way out last. */
function blocksOf({ first, last }: ThreadRegion): Block[] {
  const blocks = new Set([first]);
  for (const block of blocks) if (block !== last) for (const next of block.successors) blocks.add(next);
  return [...blocks].sort((a, b) => Number(a === last) - Number(b === last) || a.id - b.id);
}

function checkGrowth(blocks: readonly Inst[][], slots: number, uniformity: Uniformity): void {
  let operations = 0;
  for (const insts of blocks) for (const inst of insts) operations += uniformity.isUniform(inst) ? 1 : slots;
  if (slots === 1 || operations <= LIMITS.operations) return;
  throw pastLimit(`with ${slots} lanes in each invocation, the shader has more than ${LIMITS.operations} operations`, {
    advice: "Describe a host with subgroups, or with wider ones.",
  });
}

/** The operations that need only the lane's own place. */
function lowerOwn(b: Builder, seating: Seating, slot: number, inst: Inst, operand: Inst | undefined): Inst {
  const seat = seating.seats[slot]!;
  switch (inst.op) {
    case op.laneExists:
      return seat.exists;
    case op.laneId:
      return laneId(b, seat);
    case op.localId:
      return seat.localId[op.localId.of(inst)]!;
    case op.waveId:
      return seating.waveId;
    case op.laneBit:
      return laneBit(b, seat, operand!);
    default:
      return countBelow(b, seat, operand!, op.countBelow.of(inst));
  }
}

const PER_LANE_WRITE = Effect.Predicated | Effect.Writes;

class Spreader {
  private readonly wave: Wave;
  private readonly wideWave: Wave;
  /** By id, what each old value has become: one value for each slot, or one for all. Absent where it stays. */
  private readonly copies: (Slots | undefined)[];

  constructor(
    private readonly module: Module,
    private readonly b: Builder,
    private readonly seating: Seating,
    private readonly uniformity: Uniformity,
    idBound: number,
  ) {
    this.wave = new Wave(module, seating);
    this.wideWave = new Wave(module, { ...seating, exchange: seating.wide ?? seating.exchange });
    this.copies = new Array(idBound).fill(undefined);
  }

  /** Gives a varying phi a twin for each further slot, and returns the old phis. */
  repeatPhis(block: Block): Inst[] {
    const phis = block.phis.slice();
    for (const phi of phis) {
      if (this.wave.slots === 1 || this.isUniform(phi)) continue;
      this.copies[phi.id] = this.seating.seats.map((_, slot) => (slot === 0 ? phi : this.b.fn.addPhi(block, phi.type)));
    }
    return phis;
  }

  fillPhi(phi: Inst): void {
    const { args } = phi;
    for (const [slot, twin] of (this.copies[phi.id] ?? [phi]).entries()) {
      twin.args = args.map((arg) => this.inSlot(arg, slot));
    }
  }

  visit(block: Block, insts: readonly Inst[]): void {
    const { b } = this;
    b.block = block;
    for (const inst of insts) {
      b.offset = inst.offset;
      const lowered = inst.op.effects & Effect.Convergent ? this.lowerAcross(inst) : undefined;
      if (lowered !== undefined) this.copies[inst.id] = lowered;
      else if (!OWN.has(inst.op) && (this.wave.slots === 1 || !this.differsBySlot(inst))) b.append(this.keep(inst));
      else this.copies[inst.id] = this.seating.seats.map((_, slot) => this.copy(inst, slot));
    }
    this.keep(block.terminator!);
  }

  /** Chains a twin of the blocks for each slot, where the first of them was. */
  repeatRegion(blocks: readonly Block[]): void {
    const { b, copies } = this;
    const first = blocks[0]!;
    let from = first.predecessors[0]!;
    const after = blocks.at(-1)!.successors.find((next) => !blocks.includes(next));
    for (let slot = 0; slot < this.wave.slots; slot++) {
      const twins = new Map(blocks.map((block) => [block, b.fn.addBlock()]));
      const twinOf = (block: Block): Block => twins.get(block) ?? block;
      const define = (value: Inst, twin: Inst): void => {
        copies[value.id] = [...(copies[value.id] ?? []), twin];
      };
      for (const [block, twin] of twins) {
        b.block = twin;
        for (const phi of block.phis) define(phi, b.fn.addPhi(twin, phi.type));
        for (const inst of block.insts) define(inst, this.copy(inst, slot));
        const { op: ending, args, data, offset } = block.terminator!;
        b.offset = offset;
        b.terminate(ending, this.allInSlot(args, slot), [], data);
        twin.successors = block.successors.map(twinOf);
        twin.predecessors = block.predecessors.map(twinOf);
      }
      for (const { phis } of blocks)
        for (const phi of phis) this.inSlot(phi, slot).args = this.allInSlot(phi.args, slot);
      from.successors = [twinOf(first)];
      twinOf(first).predecessors = [from];
      // A region that never ends is as far as the first lane gets.
      if (after === undefined) return;
      from = twinOf(blocks.at(-1)!);
    }
    after!.predecessors = [from];
  }

  private allInSlot(values: readonly Inst[], slot: number): Inst[] {
    return values.map((value) => this.inSlot(value, slot));
  }

  private isUniform(value: Inst): boolean {
    return this.uniformity.isUniform(value);
  }

  private inSlot(value: Inst, slot: number): Inst {
    const copies = this.copies[value.id];
    return copies === undefined ? value : (copies[slot] ?? copies[0]!);
  }

  private inAllSlots(value: Inst): Slots {
    return this.seating.seats.map((_, slot) => this.inSlot(value, slot));
  }

  private keep(inst: Inst): Inst {
    const { args } = inst;
    for (let i = 0; i < args.length; i++) args[i] = this.inSlot(args[i]!, 0);
    return inst;
  }

  /** A store of one value to one address is still one for each lane where that address is private. */
  private differsBySlot(inst: Inst): boolean {
    const isOwnWrite = (inst.op.effects & PER_LANE_WRITE) === PER_LANE_WRITE;
    return isOwnWrite || !this.isUniform(inst);
  }

  private copy(inst: Inst, slot: number): Inst {
    const { b } = this;
    const args = this.allInSlot(inst.args, slot);
    b.offset = inst.offset;
    if (OWN.has(inst.op)) return lowerOwn(b, this.seating, slot, inst, args[0]);
    b.floatFlags = inst.flags;
    return b.emit(inst.op, inst.type, args, guestAccessOf(inst) ? { ...(inst.data as object), slot } : inst.data);
  }

  private lowerAcross(inst: Inst): Slots | undefined {
    const { b } = this;
    // Any vote may lead to an exchange that all must take part in.
    const isWide = inst.op === op.anyLane || reachOf(inst, this.module.waveSize) > this.wave.exchange.width;
    const wave = isWide ? this.wideWave : this.wave;
    const [values = [], others = []] = inst.args.map((arg) => this.inAllSlots(arg));
    // What all the lanes hold needs no fetching.
    const unlessShared = (lower: () => Slots): Slots =>
      this.uniformity.isUniformAt(inst.args[0]!, inst.block!) ? [values[0]!] : lower();
    switch (inst.op) {
      case op.ballot:
        return [wave.ballot(b, values, inst.type)];
      case op.anyLane:
        return unlessShared(() => [wave.any(b, values)]);
      case op.anyInQuad:
        return unlessShared(() => wave.anyInQuad(b, values));
      case op.readLane:
        return unlessShared(() => [wave.readLane(b, values, others[0]!)]);
      case op.readFirstLane:
        return unlessShared(() => [wave.readFirstLane(b, values, others, inst.data === 1)]);
      case op.shuffle:
        return unlessShared(() => wave.shuffle(b, values, others));
      case op.waveReduce:
      case op.waveScan:
        return combineLanes(b, wave.exchange, inst, values, others, this.module.waveSize);
      case op.permute:
        return unlessShared(() => wave.permute(b, values, op.permute.of(inst)));
      default:
        return undefined;
    }
  }
}
