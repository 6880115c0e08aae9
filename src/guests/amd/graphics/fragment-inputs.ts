/** The registers with which the hardware starts a fragment wave. SPI_PS_INPUT_ADDR says which inputs take VGPRs. */

import { loadBuiltIn } from "../../../ir/built-ins.js";
import type { Inst } from "../../../ir/inst.js";
import { op } from "../../../ir/ops/index.js";
import { arrayType, BOOL, F32, U32, vectorType } from "../../../ir/types.js";
import { BuiltIn } from "../../../spirv-binary/enums.js";
import { AMD_ASSUMED } from "../assumptions.js";
import { bit, type Instruction } from "../isa/instruction.js";
import { inlineInteger, vgpr } from "../isa/operands.js";
import type { Lifter } from "../lift/lifter.js";
import { amdOp } from "../ops.js";
import { guessInputs, INPUT_REGISTERS, PsInput } from "./infer-inputs.js";
import { readersOf, sourceIndex } from "./register-uses.js";

/** The bit of SPI_BARYC_CNTL that makes the front face an integer. */
const FRONT_FACE_ALL_BITS = 24;
/** And the one that counts the position from the pixel's corner. */
const POSITION_AT_CORNER = 20;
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
  const position = (axis: number) => b.extract(loadBuiltIn(b, module, BuiltIn.FragCoord, vectorType(F32, 4)), axis);
  switch (input) {
    case PsInput.pullModel:
      return b.emit(amdOp.barycentric, F32, [], 2 * input);
    case PsInput.lineStipple:
      return b.u32(0);
    case PsInput.x:
    case PsInput.y: {
      const inPixel = position(input - PsInput.x);
      return bit(cx.state.barycCntl ?? 0, POSITION_AT_CORNER) ? b.fsub(inPixel, b.f32(0.5)) : inPixel;
    }
    case PsInput.z:
      return position(2);
    case PsInput.w:
      return b.op(op.fdiv, b.f32(1), position(3));
    case PsInput.frontFace: {
      const [front, back] = facesAreIntegers(cx, register) ? [b.u32(1), b.u32(0)] : [b.f32(1), b.f32(-1)];
      return b.select(loadBuiltIn(b, module, BuiltIn.FrontFacing, BOOL), front, back);
    }
    case PsInput.ancillary:
      return ancillary(cx, register);
    case PsInput.coverage:
      return b.extract(loadBuiltIn(b, module, BuiltIn.SampleMask, arrayType(U32, 1)), 0);
    case PsInput.fixedPosition:
      return b.pack16(b.convert(op.ftou, U32, position(0)), b.convert(op.ftou, U32, position(1)));
    default:
      return b.emit(amdOp.barycentric, F32, [], 2 * input + index);
  }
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
