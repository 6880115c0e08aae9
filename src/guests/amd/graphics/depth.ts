/** What a fragment shader tells the depth block: its depth, stencil and sample mask. */

import type { Inst } from "../../../ir/inst.js";
import { arrayType, F32, U32 } from "../../../ir/types.js";
import { Vector } from "../../../link/words.js";
import { BuiltIn, ExecutionMode } from "../../../spirv-binary/enums.js";
import { generationOf } from "../generation.js";
import { exportFields } from "../isa/fields.js";
import { bit, type Instruction } from "../isa/instruction.js";
import type { Lifter } from "../lift/lifter.js";
import { addMode, builtInOutput, exportTo, outputAt } from "./outputs.js";

/** Bits of DB_SHADER_CONTROL. */
export const DepthControl = {
  depth: 0,
  stencil: 1,
  stencilOperation: 2,
  alphaToMask: 7,
  mask: 8,
  testsFirst: 12,
  coverageAfterTest: 23,
} as const;

/** The value of SPI_SHADER_Z_FORMAT that packs the channels as 16-bit integers. */
const PACKED = 7;
/** And the one that has a depth and an alpha. */
const RED_ALPHA = 3;
/** By its values: the export's words that hold the depth, the stencil, the mask and the alpha. */
const WORDS: Readonly<Record<number, readonly (number | undefined)[]>> = {
  0: [],
  1: [0],
  2: [0, 1],
  [RED_ALPHA]: [0],
  [PACKED]: [undefined, 1, 2, 3],
  9: [0, 1, 2, 3],
};

/** Without the register, the code decides. */
const isEnabled = ({ state }: Lifter, flag: number): boolean => bit(state.dbShaderControl ?? -1, flag);

export const asksFor = ({ state }: Lifter, flag: number): boolean => bit(state.dbShaderControl ?? 0, flag);

export function exportDepth(cx: Lifter, inst: Instruction, channels: (Inst | undefined)[]): void {
  const { b } = cx;
  const { compressed } = exportFields(inst);
  const format = cx.state.depthExportFormat ?? (compressed ? PACKED : 9);
  if (format === 0 || channels.every((word) => word === undefined)) return;
  if (!WORDS[format] || compressed !== (format === PACKED)) {
    throw cx.unsupported(`it is ${compressed ? "" : "not "}compressed, and \`depthExportFormat\` is ${format}`);
  }
  const words = format === RED_ALPHA ? [0, undefined, undefined, generationOf(cx.state).alphaWord] : WORDS[format];
  const [depth, stencil, mask, alpha] = words.map((word) => (word === undefined ? word : channels[word]));
  if (stencil && asksFor(cx, DepthControl.stencilOperation)) {
    throw cx.unsupported("it exports a value for the stencil operation, and a host has only the one that it tests");
  }
  if (alpha && asksFor(cx, DepthControl.alphaToMask)) {
    if (compressed) throw cx.unsupported("it packs an alpha for the coverage as an integer");
    exportTo(cx, outputAt(cx, Vector.coverageAlpha, F32, "coverage"), undefined, alpha);
  }
  if (depth && isEnabled(cx, DepthControl.depth)) {
    addMode(cx, ExecutionMode.DepthReplacing);
    exportTo(cx, builtInOutput(cx, BuiltIn.FragDepth, F32), undefined, depth);
  }
  if (stencil && isEnabled(cx, DepthControl.stencil)) {
    addMode(cx, ExecutionMode.StencilRefReplacingEXT);
    const variable = builtInOutput(cx, BuiltIn.FragStencilRefEXT, U32);
    exportTo(cx, variable, undefined, b.field(stencil, compressed ? 16 : 0, 8));
  }
  if (mask && isEnabled(cx, DepthControl.mask)) {
    exportTo(cx, builtInOutput(cx, BuiltIn.SampleMask, arrayType(U32, 1)), 0, b.field(mask, 0, 16));
  }
}
