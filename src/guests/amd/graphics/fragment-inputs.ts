/** The registers with which the hardware starts a fragment wave. SPI_PS_INPUT_ADDR says which inputs take VGPRs. */

import { loadBuiltIn } from "../../../ir/built-ins.js";
import { inGuestPixels } from "../../../ir/guest.js";
import type { Inst } from "../../../ir/inst.js";
import { op } from "../../../ir/ops/index.js";
import { arrayType, BOOL, F32, U32, vectorType } from "../../../ir/types.js";
import { BuiltIn } from "../../../spirv-binary/enums.js";
import { unsupported } from "../../../support/errors.js";
import { AMD_ASSUMED } from "../assumptions.js";
import { bit, bits, type Instruction } from "../isa/instruction.js";
import { inlineInteger, vgpr } from "../isa/operands.js";
import type { Lifter } from "../lift/lifter.js";
import { amdOp } from "../ops.js";
import { guessInputs, INPUT_REGISTERS, PsInput } from "./infer-inputs.js";
import { readersOf, sourceIndex } from "./register-uses.js";

/** The bit of SPI_BARYC_CNTL that makes the front face an integer. */
const FRONT_FACE_ALL_BITS = 24;
/** And the one that counts the position from the pixel's corner. */
const POSITION_AT_CORNER = 20;
/** The first of its two bits that say where in the pixel the position lies, and their values. */
const POSITION_PLACE = 16;
const Place = { center: 0, sample: 2 } as const;
const Ancillary = { sample: 8, layer: 16 } as const;

export function writeFragmentInputs(cx: Lifter): void {
  const present = cx.state.psInputAddr ?? cx.state.psInputEna ?? guessInputs(cx);
  const loaded = cx.state.psInputEna ?? present;
  let register = vgpr(0);
  for (const [input, count] of INPUT_REGISTERS.entries()) {
    if (!bit(present, input)) continue;
    for (let index = 0; index < count; index++, register++) {
      if (bit(loaded, input)) {
        cx.vectors.writeAllLanes(register, cx.b.bitcast(U32, inputValue(cx, input, index, register)));
      }
    }
  }
}

function inputValue(cx: Lifter, input: number, index: number, register: number): Inst {
  const { b, module } = cx;
  switch (input) {
    case PsInput.pullModel:
      return b.emit(amdOp.barycentric, F32, [], 2 * input);
    case PsInput.lineStipple:
      return b.u32(0);
    case PsInput.x:
    case PsInput.y: {
      const inPixel = position(cx, input - PsInput.x);
      const isAtCorner = bit(cx.state.barycCntl ?? 0, POSITION_AT_CORNER);
      return inGuestPixels(b, isAtCorner ? b.fsub(inPixel, b.f32(0.5)) : inPixel, cx.host);
    }
    case PsInput.z:
      return position(cx, 2);
    case PsInput.w:
      return b.op(op.fdiv, b.f32(1), position(cx, 3));
    case PsInput.frontFace: {
      const [front, back] = facesAreIntegers(cx, register) ? [b.u32(1), b.u32(0)] : [b.f32(1), b.f32(-1)];
      return b.select(loadBuiltIn(b, module, BuiltIn.FrontFacing, BOOL), front, back);
    }
    case PsInput.ancillary:
      return ancillary(cx, register);
    case PsInput.coverage:
      return b.extract(loadBuiltIn(b, module, BuiltIn.SampleMask, arrayType(U32, 1)), 0);
    case PsInput.fixedPosition: {
      const [x, y] = [0, 1].map((axis) => b.convert(op.ftou, U32, inGuestPixels(b, fragCoord(cx, axis), cx.host)));
      return b.pack16(x!, y!);
    }
    default:
      return b.emit(amdOp.barycentric, F32, [], 2 * input + index);
  }
}

function fragCoord({ b, module }: Lifter, axis: number): Inst {
  return b.extract(loadBuiltIn(b, module, BuiltIn.FragCoord, vectorType(F32, 4)), axis);
}

/**
 * Where the host shades samples, its x, y and z are the sample's, and z is affine in the other two. Vulkan does not say
 * where w is taken then, so it cannot be moved.
 */
function position(cx: Lifter, axis: number): Inst {
  const { b, state } = cx;
  const place = state.barycCntl === undefined ? Place.sample : bits(state.barycCntl, POSITION_PLACE, 2);
  const atSample = fragCoord(cx, axis);
  if (place === Place.sample) return atSample;
  if (place !== Place.center) {
    throw unsupported("the shader takes its position at the centroid, which no host gives", {
      advice: "For targets of one sample, where that is the centre, clear bits 16 and 17 of `barycCntl`.",
    });
  }
  const center = (coordinate: Inst): Inst => b.fadd(b.op(op.floor, coordinate), b.f32(0.5));
  if (axis !== 2) return axis < 2 ? center(atSample) : atSample;
  return [op.dPdxFine, op.dPdyFine].reduce((sum, slope, along) => {
    const coordinate = fragCoord(cx, along);
    return b.fma(b.op(slope, atSample), b.fsub(center(coordinate), coordinate), sum);
  }, atSample);
}

function facesAreIntegers(cx: Lifter, register: number): boolean {
  if (cx.state.barycCntl !== undefined) return bit(cx.state.barycCntl, FRONT_FACE_ALL_BITS);
  const asFloat = readersOf(cx, register).some((inst) => inst.opcode.sources[sourceIndex(inst, register)] === "f32");
  const reason = `the code reads the front face as ${asFloat ? "a float" : "an integer"}`;
  cx.assume(AMD_ASSUMED.frontFace, asFloat ? 0 : 1 << FRONT_FACE_ALL_BITS, reason);
  return !asFloat;
}

/** Reading the sample's id makes Vulkan shade each sample, so a field is filled only if the code may read it. */
function ancillary(cx: Lifter, register: number): Inst {
  const { b, module } = cx;
  const fieldRead = (inst: Instruction) => (inst.name === "v_bfe_u32" ? inlineInteger(inst.src1) : undefined);
  const starts = readersOf(cx, register).map(fieldRead);
  const field = (start: number, builtIn: number): Inst =>
    starts.includes(start) || starts.includes(undefined)
      ? b.shl(loadBuiltIn(b, module, builtIn, U32), start)
      : b.u32(0);
  return b.bitOr(field(Ancillary.sample, BuiltIn.SampleId), field(Ancillary.layer, BuiltIn.Layer));
}
