/**
 * `.FTZ` and `.FMZ` flush an instruction's denormals. Where all the instructions of a width agree, that becomes the
 * function's float mode. Otherwise the function keeps denormals, and those with the modifier flush their own.
 */
import { needsFlushByInstruction, settableModes } from "../../../host/float-controls.js";
import type { HostOptions } from "../../../host/options.js";
import { type ByWidth, byWidth, type DenormalMode, type FloatModes } from "../../../ir/float-modes.js";
import { type Instruction, RZ } from "../isa/instruction.js";

export function flushes(instruction: Instruction): boolean {
  return instruction.has("FTZ") || (instruction.choice("denormal") ?? "KEEP") !== "KEEP";
}

/** The width whose denormals would show in its result, or 0. */
function widthOf(instruction: Instruction): number {
  const { mnemonic, layout, operands } = instruction;
  if (!layout.mayFlush) return 0;
  if (mnemonic[0] === "H") return 16;
  const [from, to] = [instruction.choice("from"), instruction.choice("to")];
  if (mnemonic === "F2I") return from === "F32" && /FLOOR|CEIL/.test(instruction.choice("integerRound")!) ? 32 : 0;
  if (mnemonic === "F2F") return (from === "F32" || to === "F32") && from !== "F16" && to !== "F16" ? 32 : 0;
  // Without the modifier, this is how compilers negate a float or take its size.
  const isMove =
    mnemonic === "FADD" &&
    operands.some(({ kind, register, negate }) => kind === "register" && register === RZ && negate);
  return isMove && !flushes(instruction) ? 0 : 32;
}

export class Denormals {
  readonly modes: FloatModes;
  private readonly byInstruction: ByWidth<boolean>;

  constructor(instructions: readonly Instruction[], host: HostOptions) {
    const found: Partial<Record<number, DenormalMode>> = { 16: undefined, 32: undefined, 64: "DenormPreserve" };
    for (const instruction of instructions) {
      if (!instruction.layout.mayFlush) continue;
      const width = widthOf(instruction);
      if (width === 0 || found[width] === "DenormPreserve") continue;
      found[width] = flushes(instruction) ? "DenormFlushToZero" : "DenormPreserve";
    }
    this.modes = { denormals: found, rounding: byWidth(() => "RoundingModeRTE") };
    const settable = settableModes(this.modes, host.profile).denormals;
    this.byInstruction = {
      16: settable[16] !== "DenormFlushToZero" || !host.profile.features.shaderFloat16,
      32: found[32] === "DenormPreserve" && needsFlushByInstruction(host),
    };
  }

  /** The width of the floats that an instruction has to flush by itself, or 0. */
  flushedBy(instruction: Instruction): number {
    if (!instruction.layout.mayFlush) return 0;
    const width = flushes(instruction) ? widthOf(instruction) : 0;
    return this.byInstruction[width] ? width : 0;
  }
}
