/** The interpolation instructions. SPI_PS_INPUT_CNTL says where each attribute comes from. */

import { loadBuiltIn } from "../../../ir/built-ins.js";
import type { Inst } from "../../../ir/inst.js";
import { F32, U32, vectorType } from "../../../ir/types.js";
import { BuiltIn } from "../../../spirv-binary/enums.js";
import { packHalves, unpackHalf } from "../alu/halves.js";
import { OMOD_FACTORS, withSign } from "../alu/modifiers.js";
import { AMD_ASSUMED } from "../assumptions.js";
import { interpolationFields } from "../isa/fields.js";
import { bit, bits, type Instruction } from "../isa/instruction.js";
import type { Lift, Lifter } from "../lift/lifter.js";
import { AttributeParameter, amdOp } from "../ops.js";

/** Bits of SPI_PS_INPUT_CNTL. */
const Cntl = { noParameter: 5, flat: 10, pointSprite: 17 } as const;

interface Attribute {
  /** Four times the location, plus the channel. */
  slot: number;
  /** The value, where it is not interpolated. */
  plain?: Inst;
  /** The parameters are the three vertices' own values, not P0 and two differences. */
  perVertex?: boolean;
}

function parameter({ b }: Lifter, slot: number, which: number): Inst {
  return b.emit(amdOp.attributeParameter, F32, [b.u32(which)], slot);
}

function attributeOf(cx: Lifter, inst: Instruction): Attribute {
  const { b, state } = cx;
  if (state.stage !== "fragment") throw cx.invalid(`a ${state.stage} shader has no attributes`);
  const { attribute, channel } = interpolationFields(inst);
  const cntl = state.psInputCntl?.[attribute];
  if (cntl === undefined) {
    const reason =
      "each attribute is taken from the parameter of its number, and is flat only if the code reads just P0";
    cx.assume(AMD_ASSUMED.attributeSlots, [0, 1, 2], reason);
    return { slot: 4 * attribute + channel };
  }
  const slot = 4 * bits(cntl, 0, 5) + channel;
  if (bit(cntl, Cntl.pointSprite)) {
    const sprite = () => loadBuiltIn(b, cx.module, BuiltIn.PointCoord, vectorType(F32, 2));
    return { slot, plain: channel < 2 ? b.extract(sprite(), channel) : b.f32(channel - 2) };
  }
  if (bit(cntl, Cntl.noParameter)) {
    // One bit is the default of the first three channels, and another that of the last.
    return bit(cntl, Cntl.flat)
      ? { slot, perVertex: true }
      : { slot, plain: b.f32(bits(cntl, channel === 3 ? 8 : 9, 1)) };
  }
  return bit(cntl, Cntl.flat) ? { slot, plain: parameter(cx, slot, AttributeParameter.P0) } : { slot };
}

/** The long encodings can negate a source, or take its magnitude. */
function floatSource(cx: Lifter, inst: Instruction, index: 1 | 2): Inst {
  const word = cx.read(index === 1 ? interpolationFields(inst).source : inst.src2);
  return withSign(cx.b, inst, index, cx.b.bitcast(F32, word));
}

function finished({ b }: Lifter, { omod, clamp }: Instruction, value: Inst): Inst {
  const scaled = omod === 0 ? value : b.fmul(value, OMOD_FACTORS[omod]!);
  return clamp ? b.fclamp(scaled, 0, 1) : scaled;
}

function writeFloat(cx: Lifter, inst: Instruction, value: Inst): void {
  cx.write(interpolationFields(inst).result, cx.b.bitcast(U32, finished(cx, inst, value)));
}

const first: Lift = (cx, inst) => {
  const { slot, plain } = attributeOf(cx, inst);
  writeFloat(cx, inst, plain ?? cx.b.emit(amdOp.interpolateFirst, F32, [floatSource(cx, inst, 1)], slot));
};

const second: Lift = (cx, inst) => {
  const { slot, plain } = attributeOf(cx, inst);
  const partial = cx.b.bitcast(F32, cx.read(interpolationFields(inst).result));
  writeFloat(
    cx,
    inst,
    plain ? partial : cx.b.emit(amdOp.interpolateSecond, F32, [partial, floatSource(cx, inst, 1)], slot),
  );
};

const move: Lift = (cx, inst) => {
  const { slot, plain, perVertex } = attributeOf(cx, inst);
  const which = interpolationFields(inst).parameter & 3;
  if (which > AttributeParameter.P0) throw cx.invalid("there is no such parameter");
  if (which === AttributeParameter.P0) writeFloat(cx, inst, plain ?? parameter(cx, slot, which));
  else
    writeFloat(cx, inst, plain ? cx.b.f32(0) : parameter(cx, slot, perVertex ? AttributeParameter.P1 + which : which));
};

/** Two halves share a channel, which no host can interpolate, so these work from the vertices' own values. */
function halves(step: "first" | "firstFromRegister" | "second"): Lift {
  return (cx, inst) => {
    const { b } = cx;
    const { slot, plain } = attributeOf(cx, inst);
    const { high, result } = interpolationFields(inst);
    const half = (word: Inst) => unpackHalf(b, b.bitcast(U32, word), Number(high), false);
    const atVertex = (which: number) => half(plain ?? parameter(cx, slot, which));
    const origin = atVertex(AttributeParameter.P0);
    const start = step === "first" ? origin : step === "second" ? floatSource(cx, inst, 2) : half(cx.read(inst.src2));
    const edge = () => b.fsub(atVertex(step === "second" ? AttributeParameter.P2 : AttributeParameter.P1), origin);
    const value = plain ? start : b.fma(edge(), floatSource(cx, inst, 1), start);
    if (step !== "second") writeFloat(cx, inst, value);
    else cx.write(result, b.insert(cx.read(result), packHalves(b, finished(cx, inst, value)), 0, 16));
  };
}

export const INTERPOLATIONS: Record<string, Lift> = {
  v_interp_p1_f32: first,
  v_interp_p2_f32: second,
  v_interp_mov_f32: move,
  v_interp_p1ll_f16: halves("first"),
  v_interp_p1lv_f16: halves("firstFromRegister"),
  v_interp_p2_f16: halves("second"),
};
