/**
 * Gives guest floats the guest's rounding, denormals, zeros, infinities and NaNs on any host.
 *
 *   packHalves(x, y)   →   PackHalf2x16 of values already rounded, since the host may round it either way
 *   fma(x, y, z)       →   an exact product and one rounding, where the host's `Fma` rounds twice
 *   roundEven(double)  →   by way of `Floor`, since lavapipe gets it wrong
 */
import type { Assumption } from "../../../host/assumptions.js";
import { settableModes } from "../../../host/float-controls.js";
import type { HostFeatures, HostOptions } from "../../../host/options.js";
import type { Builder } from "../../../ir/builder.js";
import type { FloatModes } from "../../../ir/float-modes.js";
import type { Func } from "../../../ir/func.js";
import type { Inst } from "../../../ir/inst.js";
import { annotation, type EntryPoint } from "../../../ir/module.js";
import { Rounding } from "../../../ir/ops/guest-float.js";
import { op } from "../../../ir/ops/index.js";
import { rewriteOps } from "../../../ir/rewrite.js";
import { F16, F32, F64, U32, U64, vectorType } from "../../../ir/types.js";
import { ExecutionMode } from "../../../spirv-binary/enums.js";
import { fuse } from "./fuse.js";
import { applyFloatModes } from "./modes.js";

const LARGEST_HALF = 65504;

export function lowerFloats(entry: EntryPoint, host: HostOptions): Assumption[] {
  const { features } = host.profile;
  convertToHalves(entry.func, host);
  const assumptions = applyFloatModes(entry, host);
  lowerRoundings(entry.func, features);
  if (features.shaderSignedZeroInfNanPreserve) preserveSpecialValues(entry);
  return assumptions;
}

/** A host that can be told to keep denormal halves, and to round them to nearest, needs no help with that. */
function convertToHalves(fn: Func, { profile }: HostOptions): void {
  if (!fn.mayHave(op.packHalves) || !profile.features.shaderFloat16) return;
  const { denormals, rounding } = fn.floatModes;
  const modes = { denormals: { ...denormals, 16: denormals[16] ?? ("DenormPreserve" as const) }, rounding };
  const [before, after] = [fn.floatModes, modes].map((each) => settableModes(each, profile)) as [
    FloatModes,
    FloatModes,
  ];
  const isFree = before.denormals[32] === after.denormals[32] && before.denormals[64] === after.denormals[64];
  if (!isFree || after.denormals[16] !== "DenormPreserve" || after.rounding[16] !== "RoundingModeRTE") return;
  fn.floatModes = modes;
  rewriteOps(fn, op.packHalves, (inst, b) => {
    if (op.packHalves.of(inst) !== Rounding.nearest) return undefined;
    return b.bitcast(
      U32,
      b.construct(
        vectorType(F16, 2),
        inst.args.map((value) => b.convert(op.fconvert, F16, value)),
      ),
    );
  });
}

/** Without this a driver may take x + 0 for x, and x == x for true. */
function preserveSpecialValues({ func, modes }: EntryPoint): void {
  const widths = floatWidthsIn(func);
  for (const bits of [16, 32, 64]) {
    if (widths & bits) modes.push(annotation(ExecutionMode.SignedZeroInfNanPreserve, bits));
  }
}

/** The widths are their own flags. */
function floatWidthsIn(fn: Func): number {
  let widths = 0;
  const note = ({ type }: Inst): void => {
    widths |= type === F32 ? 32 : type === F16 ? 16 : type === F64 ? 64 : 0;
  };
  for (const { phis, insts } of fn.blocks) {
    for (const phi of phis) note(phi);
    for (const inst of insts) note(inst);
  }
  return widths;
}

function lowerRoundings(fn: Func, features: HostFeatures): void {
  // Without doubles it takes many more operations, so the target decides: WebGPU's hosts nearly all fuse unasked.
  const fuses = !features.fusedFma && features.shaderFloat64;
  if (fuses) rewriteOps(fn, op.fma, ({ args }, b) => fuse(b, args[0]!, args[1]!, args[2]!));
  rewriteOps(fn, op.roundEven, ({ type, args }, b) => (type === F64 ? roundDoubleToEven(b, args[0]!) : undefined));
  rewriteOps(fn, op.packHalves, (inst, b) => {
    const rounded = inst.args.map((value) => roundToHalf(b, value, op.packHalves.of(inst)));
    return b.convert(op.packHalf2x16, U32, b.construct(vectorType(F32, 2), rounded));
  });
}

function roundDoubleToEven(b: Builder, value: Inst): Inst {
  const half = b.float(F64, 0.5);
  const size = b.op(op.fabs, value);
  const whole = b.op(op.floor, size);
  const rest = b.op(op.fsub, size, whole);
  const halved = b.op(op.fmul, whole, half);
  const isOdd = b.op(op.folt, b.op(op.floor, halved), halved);
  const grows = b.select(isOdd, b.op(op.foge, rest, half), b.op(op.fogt, rest, half));
  const rounded = b.bitcast(U64, b.select(grows, b.op(op.fadd, whole, b.float(F64, 1)), whole));
  return b.bitcast(F64, b.op(op.bitOr, rounded, b.op(op.bitAnd, b.bitcast(U64, value), b.int(U64, 1n << 63n))));
}

/** Scales a half's last place to 1, rounds to an integer, and scales back. */
function roundToHalf(b: Builder, value: Inst, rounding: number): Inst {
  const exponentField = b.op(op.bitAnd, b.bitcast(U32, value), b.u32(0xff << 23));
  const exponent = b.op(op.uclamp, exponentField, b.u32((127 - 14) << 23), b.u32((127 + 16) << 23));
  const lastPlace = b.bitcast(F32, b.op(op.isub, exponent, b.u32(10 << 23)));
  const inverse = b.bitcast(F32, b.op(op.isub, b.u32((254 + 10) << 23), exponent));
  const truncates = rounding === Rounding.towardZero;
  const rounded = b.op(op.fmul, b.op(truncates ? op.trunc : op.roundEven, b.op(op.fmul, value, inverse)), lastPlace);
  const magnitude = b.op(op.fabs, rounded);
  if (!truncates) {
    const overflows = b.op(op.fogt, magnitude, b.f32(LARGEST_HALF));
    return b.select(overflows, b.op(op.fmul, rounded, b.f32(2 ** 127)), rounded);
  }
  const isNumber = b.op(op.folt, magnitude, b.f32(Number.POSITIVE_INFINITY));
  return b.select(isNumber, b.op(op.fclamp, rounded, b.f32(-LARGEST_HALF), b.f32(LARGEST_HALF)), rounded);
}
