/** Float arithmetic at 16, 32 and 64 bits, rounded to nearest even and with denormals kept. */
import { GlslStd450, SpvOp } from "../../spirv-binary/enums.js";
import {
  doubleFma,
  floatReader,
  floatWriter,
  narrowFma,
  roundToEven,
  type Scalar,
  scaleByPowerOfTwo,
} from "../bits.js";
import { Effect, family, type OpRow, row } from "../op.js";

type Meaning = NonNullable<OpRow["scalar"]>;
type OnNumbers = (a: number, b: number, c: number) => number;

function arithmetic(arity: number, meaning: OnNumbers): Meaning {
  return ({ bits }) => {
    const read = floatReader(bits);
    const write = floatWriter(bits);
    if (arity === 1) return (a) => write(meaning(read(a), 0, 0));
    if (arity === 2) return (a, b) => write(meaning(read(a), read(b), 0));
    return (a, b, c) => write(meaning(read(a), read(b), read(c)));
  };
}

const SIGNATURES = ["", "float -> same", "float float -> same", "float float float -> same"];

function core(spirv: number, meaning: OnNumbers): OpRow {
  return { type: SIGNATURES[2]!, spirv, scalar: arithmetic(2, meaning) };
}

function glsl(arity: number, number: number, meaning: OnNumbers): OpRow {
  return { type: SIGNATURES[arity]!, glsl: number, scalar: arithmetic(arity, meaning) };
}

function compare(spirv: number, test: (a: number, b: number) => boolean): OpRow {
  const scalar: Meaning = ({ bits }) => {
    const read = floatReader(bits);
    return (a, b) => Number(test(read(a), read(b)));
  };
  return { type: "float float -> bool", spirv, scalar };
}

function classify(spirv: number, test: (a: number) => boolean): OpRow {
  return { type: "float -> bool", spirv, scalar: (from) => (a) => Number(test(floatReader(from.bits)(a))) };
}

function derivative(spirv: number): OpRow {
  return { type: "float -> same", spirv, effects: Effect.Convergent | Effect.Varies };
}

const flipSign = (a: Scalar, bits: number): Scalar =>
  typeof a === "bigint" ? a ^ (1n << 63n) : (a ^ (1 << (bits - 1))) >>> 0;
const clearSign = (a: Scalar, bits: number): Scalar =>
  typeof a === "bigint" ? BigInt.asUintN(63, a) : a & ~(1 << (bits - 1));
const minimum = (a: number, b: number): number => (Number.isNaN(a) ? b : Number.isNaN(b) ? a : Math.min(a, b));
const maximum = (a: number, b: number): number => (Number.isNaN(a) ? b : Number.isNaN(b) ? a : Math.max(a, b));
const clamp: OnNumbers = (value, low, high) => minimum(maximum(value, low), high);

function smoothStep(low: number, high: number, value: number): number {
  const t = clamp((value - low) / (high - low), 0, 1);
  return t * t * (3 - 2 * t);
}

export const floatOps = family({
  fadd: row({ ...core(SpvOp.FAdd, (a, b) => a + b), commutative: true }),
  fsub: row(core(SpvOp.FSub, (a, b) => a - b)),
  fmul: row({ ...core(SpvOp.FMul, (a, b) => a * b), commutative: true }),
  fdiv: row(core(SpvOp.FDiv, (a, b) => a / b)),
  frem: row(core(SpvOp.FRem, (a, b) => a % b)),
  fmod: row(core(SpvOp.FMod, (a, b) => a - b * Math.floor(a / b))),
  fneg: row({ type: "float -> same", spirv: SpvOp.FNegate, scalar: (from) => (a) => flipSign(a, from.bits) }),
  fabs: row({ type: "float -> same", glsl: GlslStd450.FAbs, scalar: (from) => (a) => clearSign(a, from.bits) }),
  /** Fused: rounded once. */
  fma: row({
    type: SIGNATURES[3]!,
    glsl: GlslStd450.Fma,
    commutative: true,
    scalar: (from, to) => arithmetic(3, from.bits === 64 ? doubleFma : narrowFma)(from, to),
  }),
  ldexp: row({
    type: "float int -> same",
    glsl: GlslStd450.Ldexp,
    scalar: (from) => (a, b) => floatWriter(from.bits)(scaleByPowerOfTwo(floatReader(from.bits)(a), Number(b) | 0)),
  }),

  // With a NaN operand the `f` forms are undefined, and the `n` forms give the other operand.
  fmin: row(glsl(2, GlslStd450.FMin, minimum)),
  fmax: row(glsl(2, GlslStd450.FMax, maximum)),
  fclamp: row(glsl(3, GlslStd450.FClamp, clamp)),
  nmin: row(glsl(2, GlslStd450.NMin, minimum)),
  nmax: row(glsl(2, GlslStd450.NMax, maximum)),
  nclamp: row(glsl(3, GlslStd450.NClamp, clamp)),

  floor: row(glsl(1, GlslStd450.Floor, Math.floor)),
  ceil: row(glsl(1, GlslStd450.Ceil, Math.ceil)),
  trunc: row(glsl(1, GlslStd450.Trunc, Math.trunc)),
  round: row(glsl(1, GlslStd450.Round, roundToEven)),
  roundEven: row(glsl(1, GlslStd450.RoundEven, roundToEven)),
  fract: row(glsl(1, GlslStd450.Fract, (a) => a - Math.floor(a))),
  fsign: row(glsl(1, GlslStd450.FSign, Math.sign)),
  sqrt: row(glsl(1, GlslStd450.Sqrt, Math.sqrt)),
  rsqrt: row(glsl(1, GlslStd450.InverseSqrt, (a) => 1 / Math.sqrt(a))),
  mix: row(glsl(3, GlslStd450.FMix, (a, b, t) => a * (1 - t) + b * t)),
  step: row(glsl(2, GlslStd450.Step, (edge, a) => (a < edge ? 0 : 1))),
  smoothStep: row(glsl(3, GlslStd450.SmoothStep, smoothStep)),

  // SPIR-V has the operations from here to `degrees` at 16 and 32 bits only. Angles are in radians.
  exp: row(glsl(1, GlslStd450.Exp, Math.exp)),
  exp2: row(glsl(1, GlslStd450.Exp2, (a) => 2 ** a)),
  log: row(glsl(1, GlslStd450.Log, Math.log)),
  log2: row(glsl(1, GlslStd450.Log2, Math.log2)),
  pow: row(glsl(2, GlslStd450.Pow, Math.pow)),
  sin: row(glsl(1, GlslStd450.Sin, Math.sin)),
  cos: row(glsl(1, GlslStd450.Cos, Math.cos)),
  tan: row(glsl(1, GlslStd450.Tan, Math.tan)),
  asin: row(glsl(1, GlslStd450.Asin, Math.asin)),
  acos: row(glsl(1, GlslStd450.Acos, Math.acos)),
  atan: row(glsl(1, GlslStd450.Atan, Math.atan)),
  atan2: row(glsl(2, GlslStd450.Atan2, Math.atan2)),
  sinh: row(glsl(1, GlslStd450.Sinh, Math.sinh)),
  cosh: row(glsl(1, GlslStd450.Cosh, Math.cosh)),
  tanh: row(glsl(1, GlslStd450.Tanh, Math.tanh)),
  asinh: row(glsl(1, GlslStd450.Asinh, Math.asinh)),
  acosh: row(glsl(1, GlslStd450.Acosh, Math.acosh)),
  atanh: row(glsl(1, GlslStd450.Atanh, Math.atanh)),
  radians: row(glsl(1, GlslStd450.Radians, (a) => (a * Math.PI) / 180)),
  degrees: row(glsl(1, GlslStd450.Degrees, (a) => (a * 180) / Math.PI)),

  // With a NaN operand the ordered (`fo`) comparisons are false, and the unordered (`fu`) ones true.
  foeq: row(compare(SpvOp.FOrdEqual, (a, b) => a === b)),
  fone: row(compare(SpvOp.FOrdNotEqual, (a, b) => a < b || a > b)),
  folt: row(compare(SpvOp.FOrdLessThan, (a, b) => a < b)),
  fole: row(compare(SpvOp.FOrdLessThanEqual, (a, b) => a <= b)),
  fogt: row(compare(SpvOp.FOrdGreaterThan, (a, b) => a > b)),
  foge: row(compare(SpvOp.FOrdGreaterThanEqual, (a, b) => a >= b)),
  fueq: row(compare(SpvOp.FUnordEqual, (a, b) => !(a < b || a > b))),
  fune: row(compare(SpvOp.FUnordNotEqual, (a, b) => a !== b)),
  fult: row(compare(SpvOp.FUnordLessThan, (a, b) => !(a >= b))),
  fule: row(compare(SpvOp.FUnordLessThanEqual, (a, b) => !(a > b))),
  fugt: row(compare(SpvOp.FUnordGreaterThan, (a, b) => !(a <= b))),
  fuge: row(compare(SpvOp.FUnordGreaterThanEqual, (a, b) => !(a < b))),
  isNan: row(classify(SpvOp.IsNan, Number.isNaN)),
  isInf: row(classify(SpvOp.IsInf, (a) => Math.abs(a) === Number.POSITIVE_INFINITY)),

  dPdx: row(derivative(SpvOp.DPdx)),
  dPdy: row(derivative(SpvOp.DPdy)),
  fwidth: row(derivative(SpvOp.Fwidth)),
  dPdxFine: row(derivative(SpvOp.DPdxFine)),
  dPdyFine: row(derivative(SpvOp.DPdyFine)),
  fwidthFine: row(derivative(SpvOp.FwidthFine)),
  dPdxCoarse: row(derivative(SpvOp.DPdxCoarse)),
  dPdyCoarse: row(derivative(SpvOp.DPdyCoarse)),
  fwidthCoarse: row(derivative(SpvOp.FwidthCoarse)),
});
