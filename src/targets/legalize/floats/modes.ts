/**
 * Gives a function's arithmetic its float modes: by the host's controls, else by the host's own habit, else in software.
 *
 *   x * y   →   flushed(flushed(x) * flushed(y))
 */
import { ASSUMED, type Assumption, assumption } from "../../../host/assumptions.js";
import { settableModes } from "../../../host/float-controls.js";
import type { HostOptions } from "../../../host/options.js";
import { type ByWidth, byWidth, FLOAT_WIDTHS, floatWidthOf, obeysFloatModes } from "../../../ir/float-modes.js";
import { flushed } from "../../../ir/flush.js";
import type { Func } from "../../../ir/func.js";
import type { Inst } from "../../../ir/inst.js";
import { annotation, type EntryPoint } from "../../../ir/module.js";
import { op } from "../../../ir/ops/index.js";
import { rewrite } from "../../../ir/rewrite.js";
import { F32 } from "../../../ir/types.js";
import { ExecutionMode } from "../../../spirv-binary/enums.js";

export function applyFloatModes({ func: fn, modes }: EntryPoint, host: HostOptions): Assumption[] {
  const { flushesDenormals, roundsToNearest, shaderFloat64 } = host.profile.features;
  // Doubles in software have one set of modes.
  const widths = arithmeticWidthsIn(fn) & (shaderFloat64 ? -1 : ~64);
  const used = <Mode>(all: ByWidth<Mode>): ByWidth<Mode> => byWidth((bits) => (widths & bits ? all[bits] : undefined));
  const wanted = { denormals: used(fn.floatModes.denormals), rounding: used(fn.floatModes.rounding) };
  // NVIDIA's driver makes some shaders twice as slow when it is told the rounding that it has anyway.
  if (roundsToNearest && wanted.rounding[32] === "RoundingModeRTE")
    wanted.rounding = { ...wanted.rounding, 32: undefined };
  const { denormals, rounding } = settableModes(wanted, host.profile);
  for (const bits of FLOAT_WIDTHS) {
    for (const mode of [denormals[bits], rounding[bits]]) if (mode) modes.push(annotation(ExecutionMode[mode], bits));
  }
  // Front ends flush the other widths themselves, since hosts compute halves in several ways.
  const hostFlushes = !host.exactDenormals && (flushesDenormals || denormals[32] !== undefined);
  if (wanted.denormals[32] === "DenormFlushToZero" && !hostFlushes) flushSingles(fn);

  const atRisk = FLOAT_WIDTHS.filter(
    (bits) => wanted.denormals[bits] === "DenormPreserve" && !denormals[bits] && (bits !== 32 || flushesDenormals),
  );
  return atRisk.map((bits) => {
    const row = { ...ASSUMED.keptDenormals, field: `host.profile.features.shaderDenormPreserveFloat${bits}` };
    const fate = bits === 32 ? "flushes them" : "cannot be told to";
    return assumption(row, false, `the shader keeps f${bits} denormals, and the host ${fate}`);
  });
}

/** Those whose denormals an operation may meet or make. The widths are their own flags. */
function arithmeticWidthsIn(fn: Func): number {
  let widths = 0;
  for (const { insts } of fn.blocks) {
    for (const { op: opcode, type, args } of insts) {
      const own =
        opcode.scalar === undefined || args.length === 0 ? 0 : floatWidthOf(type) | floatWidthOf(args[0]!.type);
      if (own & ~widths && obeysFloatModes(opcode)) widths |= own;
    }
  }
  return widths;
}

/** These give an operand or a whole number, or convert one. */
const MAKES_NO_DENORMAL = [op.nmin, op.nmax, op.nclamp, op.floor, op.ceil, op.trunc, op.roundEven, op.utof, op.stof];

function flushSingles(fn: Func): void {
  const normal = new Set<Inst>();
  const isNormal = (value: Inst): boolean =>
    value.op === op.fneg || value.op === op.fabs ? isNormal(value.args[0]!) : normal.has(value);
  rewrite(fn, (inst, b) => {
    if (!obeysFloatModes(inst.op)) return undefined;
    inst.args = inst.args.map((arg) => (arg.type === F32 && !isNormal(arg) ? flushed(b, arg) : arg));
    if (inst.type !== F32) return undefined;
    const isDone = MAKES_NO_DENORMAL.some((opcode) => opcode === inst.op);
    const result = isDone ? inst : flushed(b, b.emit(inst.op, F32, inst.args, inst.data));
    normal.add(result);
    return result;
  });
}
