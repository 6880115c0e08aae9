/**
 * Replaces the wave operations by the host's, and repeats the work of a lane for each that the invocation carries.
 * What the whole wave shares is done once. With a wave of 64 on subgroups of 32:
 *
 *   v = load(laneId)            v0 = load(lane);  v1 = load(lane + 32)
 *   m = ballot(v < s)      →    m = pack64(subgroupBallot(v0 < s), subgroupBallot(v1 < s))
 *
 * With several slots, every branch must be one that the whole wave takes together.
 */
import type { Uniformity } from "../../analysis/uniformity.js";
import { Builder } from "../../ir/builder.js";
import type { Func } from "../../ir/func.js";
import { guestAccessOf } from "../../ir/guest.js";
import type { Block, Inst } from "../../ir/inst.js";
import type { Module } from "../../ir/module.js";
import { Effect, OpSet } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import { rewriteOps } from "../../ir/rewrite.js";
import { GroupOperation } from "../../spirv-binary/enums.js";
import { pastLimit } from "../../support/errors.js";
import { LIMITS } from "../../support/limits.js";
import { type Slots, Wave } from "./across.js";
import { countBelow, laneBit, laneId } from "./place.js";
import type { Seating } from "./seating.js";

const OWN = new OpSet([op.laneExists, op.laneId, op.localId, op.waveId, op.groupId, op.laneBit, op.countBelow]);

/** `uniformity` is of the wave; it is null where nothing crosses lanes. */
export function spreadLanes(
  module: Module,
  fn: Func,
  seat: (entry: Builder) => Seating,
  uniformity: Uniformity | null,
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
    rewriteOps(fn, OWN, (inst, at) => lowerOwn(at, seating, inst, () => inst.args[0]!)![0]);
    return;
  }
  checkGrowth([entryInsts, ...fn.blocks.slice(1).map(({ insts }) => insts)], seating.seats.length, uniformity);
  const spreader = new Spreader(module, b, seating, uniformity, idBound);
  const phis = fn.blocks.flatMap((block) => spreader.repeatPhis(block));
  for (const block of fn.blocks) spreader.visit(block, block === entry ? entryInsts : block.insts.splice(0));
  for (const phi of phis) spreader.fillPhi(phi);
}

function checkGrowth(blocks: readonly Inst[][], slots: number, uniformity: Uniformity): void {
  let operations = 0;
  for (const insts of blocks) for (const inst of insts) operations += uniformity.isUniform(inst) ? 1 : slots;
  if (slots === 1 || operations <= LIMITS.emulatedOperations) return;
  throw pastLimit(
    `with ${slots} lanes in each invocation, the shader has more than ${LIMITS.emulatedOperations} operations`,
    {
      advice: "Describe a host with subgroups, or with wider ones.",
    },
  );
}

/** The operations that need only the lane's own place. `operand` gives the one of a slot. */
function lowerOwn(b: Builder, seating: Seating, inst: Inst, operand: (slot: number) => Inst): Slots | undefined {
  const { seats, waveId, groupId } = seating;
  switch (inst.op) {
    case op.laneExists:
      return seats.map((seat) => seat.exists);
    case op.laneId:
      return seats.map((seat) => laneId(b, seat));
    case op.localId:
      return seats.map((seat) => seat.localId[op.localId.of(inst)]!);
    case op.waveId:
      return [waveId];
    case op.groupId:
      return [groupId[op.groupId.of(inst)]!];
    case op.laneBit:
      return seats.map((seat, slot) => laneBit(b, seat, operand(slot)));
    case op.countBelow:
      return seats.map((seat, slot) => countBelow(b, seat, operand(slot), op.countBelow.of(inst)));
    default:
      return undefined;
  }
}

const PER_LANE_WRITE = Effect.Predicated | Effect.Writes;

class Spreader {
  private readonly wave: Wave;
  /** By id, what each old value has become: one value for each slot, or one for all. Absent where it stays. */
  private readonly copies: (Slots | undefined)[];

  constructor(
    module: Module,
    private readonly b: Builder,
    private readonly seating: Seating,
    private readonly uniformity: Uniformity,
    idBound: number,
  ) {
    this.wave = new Wave(module, seating);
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
      const lowered =
        inst.op.effects & Effect.Convergent
          ? this.lowerAcross(inst)
          : lowerOwn(b, this.seating, inst, (slot) => this.inSlot(inst.args[0]!, slot));
      if (lowered !== undefined) this.copies[inst.id] = lowered;
      else if (this.wave.slots > 1 && this.differsBySlot(inst)) this.copies[inst.id] = this.repeat(inst);
      else b.append(this.keep(inst));
    }
    this.keep(block.terminator!);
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

  private repeat(inst: Inst): Slots {
    const { b } = this;
    const isAccess = guestAccessOf(inst) !== undefined;
    b.floatFlags = inst.flags;
    return this.seating.seats.map((_, slot) => {
      const args = inst.args.map((arg) => this.inSlot(arg, slot));
      return b.emit(inst.op, inst.type, args, isAccess ? { ...(inst.data as object), slot } : inst.data);
    });
  }

  private lowerAcross(inst: Inst): Slots | undefined {
    const { b, wave } = this;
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
        return unlessShared(() => [wave.readFirstLane(b, values, others)]);
      case op.shuffle:
        return unlessShared(() => wave.shuffle(b, values, others));
      case op.waveReduce:
        return [wave.reduce(b, values, op[op.waveReduce.of(inst).operation as keyof typeof op])];
      case op.waveScan:
        return wave.scan(b, values, op.waveScan.of(inst).kind === GroupOperation.ExclusiveScan);
      case op.permute:
        return unlessShared(() => wave.permute(b, values, op.permute.of(inst)));
      default:
        return undefined;
    }
  }
}
