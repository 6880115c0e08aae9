/** Fragment shaders: how they start, and their exports. */

import type { Inst } from "../../../ir/inst.js";
import { op } from "../../../ir/ops/index.js";
import { F32, I32, U32, vectorType } from "../../../ir/types.js";
import { ExecutionMode, ExecutionModel } from "../../../spirv-binary/enums.js";
import { unsupported } from "../../../support/errors.js";
import { unpackHalf } from "../alu/halves.js";
import { AMD_ASSUMED } from "../assumptions.js";
import { generationOf } from "../generation.js";
import { ExportTarget, exportFields } from "../isa/fields.js";
import { bit, bits, type Instruction } from "../isa/instruction.js";
import { Operand } from "../isa/operands.js";
import type { Lifter, StageSetup } from "../lift/lifter.js";
import { asksFor, DepthControl, exportDepth } from "./depth.js";
import { writeFragmentInputs } from "./fragment-inputs.js";
import { startsLive } from "./helper-lanes.js";
import { PsInput } from "./infer-inputs.js";
import { addMode, exportVector, outputAt } from "./outputs.js";
import { writerOf } from "./register-uses.js";
import { writeUserData } from "./vertex.js";

/** The values of SPI_SHADER_COL_FORMAT's fields. */
const ColorFormat = { redAlpha32: 3, float16: 4, unorm16: 5, snorm16: 6, uint16: 7, sint16: 8 } as const;

const PACKED_BY: Record<string, number> = {
  v_cvt_pknorm_u16_f32: ColorFormat.unorm16,
  v_cvt_pknorm_i16_f32: ColorFormat.snorm16,
  v_cvt_pk_u16_u32: ColorFormat.uint16,
  v_cvt_pk_i16_i32: ColorFormat.sint16,
};

const SCALARS = { float: F32, uint: U32, sint: I32 } as const;

const readsCoverage = ({ state }: Lifter): boolean => bit(state.psInputEna ?? 0, PsInput.coverage);

export const FRAGMENT: StageSetup = {
  model: ExecutionModel.Fragment,
  start(cx) {
    addMode(cx, ExecutionMode.OriginUpperLeft);
    if (asksFor(cx, DepthControl.testsFirst)) addMode(cx, ExecutionMode.EarlyFragmentTests);
    if (asksFor(cx, DepthControl.coverageAfterTest) && readsCoverage(cx)) {
      throw unsupported("the shader reads its coverage after the depth test, which is not translated");
    }
    writeFragmentInputs(cx);
    writeUserData(cx, 0);
    cx.writeMask(Operand.execLo, cx.ballot(startsLive(cx)));
  },
};

/** `channels` has a word for each channel that is enabled; of a compressed export, the word that holds its half. */
export function exportFromFragment(cx: Lifter, inst: Instruction, channels: (Inst | undefined)[]): void {
  const { target, validMask } = exportFields(inst);
  if (target < ExportTarget.depth) exportColor(cx, inst, channels);
  else if (target === ExportTarget.depth) exportDepth(cx, inst, channels);
  else if (target !== ExportTarget.none) throw cx.invalid(`a fragment shader has no export target ${target}`);
  if (validMask) cx.b.op(op.demoteIf, cx.b.not(cx.active));
}

/** Colour exports are numbered without gaps, whichever targets are enabled. */
function renderTarget({ state: { cbShaderMask, pipeline } }: Lifter, slot: number): number | undefined {
  return cbShaderMask && !pipeline?.dualSource
    ? [0, 1, 2, 3, 4, 5, 6, 7].filter((target) => bits(cbShaderMask, 4 * target, 4))[slot]
    : slot;
}

function exportColor(cx: Lifter, inst: Instruction, channels: (Inst | undefined)[]): void {
  const { target: slot, compressed } = exportFields(inst);
  const target = renderTarget(cx, slot);
  if (target === undefined || channels.every((word) => word === undefined)) return;
  const format = colorFormat(cx, inst);
  const packedType = format === ColorFormat.uint16 ? "uint" : format === ColorFormat.sint16 ? "sint" : "float";
  const type = compressed ? packedType : targetType(cx, target);
  const variable = outputAt(cx, target, vectorType(SCALARS[type], 4), "color");
  const placed =
    format === ColorFormat.redAlpha32
      ? [channels[0], undefined, undefined, channels[generationOf(cx.state).alphaWord]]
      : channels;
  const parts = placed.map((word, index) => {
    const absent = index < 3 ? cx.b.u32(0) : type === "float" ? cx.b.f32(1) : cx.b.u32(1);
    return word && compressed ? unpackColor(cx, format, word, index & 1) : (word ?? absent);
  });
  exportVector(cx, variable, parts);
}

function colorFormat(cx: Lifter, inst: Instruction): number | undefined {
  const { target, compressed, sources, enabled } = exportFields(inst);
  if (cx.state.colorExportFormat !== undefined) return bits(cx.state.colorExportFormat, 4 * target, 4);
  if (!compressed) return undefined;
  const packing = writerOf(cx, sources[enabled & 3 ? 0 : 1], inst)?.name ?? "nothing";
  const format = PACKED_BY[packing] ?? ColorFormat.float16;
  cx.assume(AMD_ASSUMED.colorPacking, format << (4 * target), `${packing} packs the colour`);
  return format;
}

function targetType(cx: Lifter, target: number): keyof typeof SCALARS {
  const given = cx.state.targetTypes?.[target];
  if (!given) {
    cx.assume(AMD_ASSUMED.floatTargets, ["float"], "a 32-bit export does not say what its target holds");
  }
  return given ?? "float";
}

function unpackColor({ b }: Lifter, format: number | undefined, word: Inst, half: number): Inst {
  const signed = format === ColorFormat.snorm16 || format === ColorFormat.sint16;
  const integer = () => b.extend(word, 16 * half, 16, signed);
  switch (format) {
    case ColorFormat.uint16:
    case ColorFormat.sint16:
      return integer();
    case ColorFormat.unorm16:
      return b.on(op.fdiv, b.convert(op.utof, F32, integer()), 0xffff);
    case ColorFormat.snorm16:
      return b.on(op.fmax, b.on(op.fdiv, b.convert(op.stof, F32, integer()), 0x7fff), -1);
    default:
      return unpackHalf(b, word, half, false);
  }
}
