/** The instructions that move values between lanes, DPP aside. */

import { popCount } from "../../../ir/bits.js";
import type { Inst } from "../../../ir/inst.js";
import { op } from "../../../ir/ops/index.js";
import { U32 } from "../../../ir/types.js";
import { times } from "../../../support/lists.js";
import { constantLane } from "../flow/evaluate.js";
import { ldsFields } from "../isa/fields.js";
import { bit, bits, type Instruction } from "../isa/instruction.js";
import type { Opcode } from "../isa/opcode.js";
import { isVgpr } from "../isa/operands.js";
import { constantOf } from "../lift/arithmetic.js";
import type { Lift, Lifter } from "../lift/lifter.js";
import { offered, permute, readerOf } from "./dpp.js";

function wholeSource(cx: Lifter, { src0 }: Instruction): Inst {
  return isVgpr(src0) ? cx.vectors.readAllLanes(src0) : cx.read(src0);
}

function scalarSource(cx: Lifter, operand: number): Inst {
  if (isVgpr(operand)) throw cx.invalid("a source that the whole wave shares is a VGPR");
  return cx.read(operand);
}

function laneSource(cx: Lifter, inst: Instruction): Inst {
  return cx.b.bitAnd(scalarSource(cx, inst.src1), cx.waveSize - 1);
}

const writeLane: Lift = (cx, inst) => {
  const { b, vectors } = cx;
  const value = scalarSource(cx, inst.src0);
  const isChosen = b.eq(cx.laneId(), laneSource(cx, inst));
  vectors.writeWhere(inst.dst, isChosen, value);
  const lane = constantLane(inst, cx.waveSize);
  if (lane !== undefined) vectors.writeSpill(inst.dst, lane, value);
};

/** Sixteen selectors of four bits choose within the lane's own row of 16, or within the other row of its 32. */
function permuteRows(otherRow: number): Lift {
  return (cx, inst) => {
    const { b } = cx;
    if (!isVgpr(inst.src0)) throw cx.invalid("its first source is not a VGPR");
    const [low, high] = [scalarSource(cx, inst.src1), scalarSource(cx, inst.src2)];
    const known = [constantOf(low), constantOf(high)];
    const move = (value: Inst): Inst => {
      if (!known.includes(undefined)) {
        const sourceOf = (lane: number): number =>
          ((lane & ~15) ^ otherRow) | bits(known[(lane >> 3) & 1]!, (lane & 7) * 4, 4);
        return permute(cx, value, times(cx.waveSize, sourceOf));
      }
      const lane = cx.laneId();
      const selector = b.bitAnd(b.lshr(b.select(b.testBit(lane, 3), high, low), b.shl(lane, 2)), 15);
      return b.emit(op.shuffle, value.type, [value, b.bitOr(b.bitXor(b.bitAnd(lane, ~15), otherRow), selector)], 32);
    };
    const [fetchInactive, boundControl] = [bit(inst.opSel, 0), bit(inst.opSel, 1)];
    if (fetchInactive || boundControl) cx.write(inst.dst, move(offered(cx, readerOf(cx, inst.src0), fetchInactive)));
    else cx.writeVector(inst.dst, move(cx.read(inst.src0)), move(cx.active));
  };
}

/** The lane, of its group of 32, that `ds_swizzle_b32` has a lane read. */
function swizzleSource(pattern: number, lane: number): number {
  const mask = pattern & 31;
  if (pattern >= 0xe000) {
    const reversed = [0, 1, 2, 3, 4].reduce((sum, index) => sum | (bits(lane, index, 1) << (4 - index)), 0);
    return (reversed >> popCount(mask)) | (lane & mask);
  }
  if (pattern >= 0xc000) {
    const amount = bit(pattern, 10) ? -bits(pattern, 5, 5) : bits(pattern, 5, 5);
    return (lane & mask) | ((lane + amount) & ~mask & 31);
  }
  if (pattern >= 0x8000) return (lane & ~3) | bits(pattern, (lane & 3) * 2, 2);
  return ((lane & mask) | bits(pattern, 5, 5)) ^ bits(pattern, 10, 5);
}

const swizzle: Lift = (cx, inst) => {
  const { result, address, offset } = ldsFields(inst);
  // GCN can neither rotate nor reverse.
  const pattern = inst.isGfx7 && bit(offset, 15) ? offset & 0x80ff : offset;
  const sources = times(cx.waveSize, (lane) => (lane & 32) | swizzleSource(pattern, lane & 31));
  cx.write(result, permute(cx, offered(cx, readerOf(cx, address), false), sources));
};

/** The two `permute` opcodes address lanes in bytes, and never reach into the other half of a wave of 64. */
function addressedLane(cx: Lifter, inst: Instruction): Inst {
  const { address, offset } = ldsFields(inst);
  return cx.b.field(cx.b.add(cx.read(address), offset), 2, 5);
}

function shuffleInHalf(cx: Lifter, value: Inst, lane: Inst): Inst {
  const { b } = cx;
  return b.emit(
    op.shuffle,
    value.type,
    [value, cx.waveSize === 64 ? b.bitOr(lane, b.bitAnd(cx.laneId(), 32)) : lane],
    32,
  );
}

const gather: Lift = (cx, inst) => {
  const { result, data0 } = ldsFields(inst);
  cx.write(result, shuffleInHalf(cx, offered(cx, readerOf(cx, data0), false), addressedLane(cx, inst)));
};

/** Each lane finds who sends to it, from one ballot for each bit of the addresses. The highest sender wins. */
const scatter: Lift = (cx, inst) => {
  const { b } = cx;
  const { result, data0 } = ldsFields(inst);
  const [lane, target] = [cx.laneId(), addressedLane(cx, inst)];
  const inOwnHalf = (condition: Inst): Inst => {
    const mask = cx.ballot(condition);
    return cx.waveSize === 64 ? b.select(b.testBit(lane, 5), b.high32(mask), b.low32(mask)) : mask;
  };
  let senders = inOwnHalf(cx.active);
  for (let index = 0; index < 5; index++) {
    const withBit = inOwnHalf(b.testBit(target, index));
    senders = b.bitAnd(senders, b.select(b.testBit(lane, index), withBit, b.bitNot(withBit)));
  }
  const received = shuffleInHalf(cx, cx.read(data0), b.bitAnd(b.op(op.findUMsb, senders), 31));
  cx.write(result, b.pick(b.eq(senders, 0), 0, received));
};

const LIFTS: Record<string, Lift> = {
  v_readfirstlane_b32: (cx, inst) =>
    cx.write(inst.dst, cx.b.emit(op.readFirstLane, U32, [wholeSource(cx, inst), cx.active])),
  v_readlane_b32: (cx, inst) => cx.write(inst.dst, cx.b.op(op.readLane, wholeSource(cx, inst), laneSource(cx, inst))),
  v_writelane_b32: writeLane,
  v_permlane16_b32: permuteRows(0),
  v_permlanex16_b32: permuteRows(16),
  ds_swizzle_b32: swizzle,
  ds_bpermute_b32: gather,
  ds_permute_b32: scatter,
};

export function crossLaneLift({ name }: Opcode): Lift | undefined {
  return LIFTS[name];
}
