/** What each vector instruction computes in one lane, by our reading of the manual. */
import * as m from "./bit-model.js";
import {
  bitsOf,
  type Exact,
  exactOf,
  FRACTION_BITS,
  floatOf,
  fma,
  type Mode,
  magnitudeBits,
  roundToEven,
  scaled,
  type Width,
} from "./numbers.js";

/** One source, read in each way. `n` is the integer, extended as the mnemonic's last type says. */
export interface Source {
  u: bigint;
  n: bigint;
  f: number;
  width: Width;
}

/** A float is rounded to the result's width, and an integer wrapped or clamped to it. */
export type Answer = bigint | boolean | number | Exact;

export type Model = (x: Source, y: Source, z: Source, mode: Mode) => Answer | [Answer, flag: boolean];

const LARGEST = 2 ** 128 - 2 ** 104;
const numbers = (...values: number[]): number[] => values.filter((value) => !Number.isNaN(value));
const minimum = (...values: number[]): number =>
  numbers(...values).length ? Math.min(...numbers(...values)) : Number.NaN;
const maximum = (...values: number[]): number => -minimum(...values.map((value) => -value));
const toF32 = (value: number | Exact, mode: Mode): number => floatOf(bitsOf(value, 32, mode), 32);
const product = (x: number, y: number, mode: Mode): number | Exact => fma(x, y, mode === 2 ? 0 : -0, mode);
const legacy = (x: number, y: number): [number, number] => (x === 0 || y === 0 ? [0, 0] : [x, y]);
const int24 = (x: Source, isSigned: boolean): bigint => (isSigned ? m.signed : m.unsigned)(x.u, 24);
const bytes = (x: Source): bigint[] => m.fields(x.u, 8, 4);
const halves = (x: Source): number[] => m.fields(x.u, 16, 2).map((bits) => floatOf(bits, 16));
const carrying = (value: bigint): [bigint, boolean] => [value, value !== m.unsigned(value, 32)];

function toInteger(value: number, low: number, high: number): bigint {
  return BigInt(Number.isNaN(value) ? 0 : Math.trunc(Math.min(Math.max(value, low), high)));
}

const toI32 = (value: number): bigint => toInteger(value, -(2 ** 31), 2 ** 31 - 1);
const snorm = (value: number): bigint => toInteger(roundToEven(Math.fround(value * 32767)), -32767, 32767);
const unorm = (value: number): bigint => toInteger(roundToEven(Math.fround(value * 65535)), 0, 65535);

function frexpExponent(value: number): number {
  if (value === 0 || !Number.isFinite(value)) return 0;
  const { integer, exponent } = exactOf(Math.abs(value));
  return integer.toString(2).length + exponent;
}

function overFields(x: bigint, y: bigint, width: number, term: (a: bigint, b: bigint) => bigint): bigint {
  const others = m.fields(y, width, 32 / width);
  return m.sum(m.fields(x, width, 32 / width).map((field, index) => term(field, others[index]!)));
}

const sad = (x: bigint, y: bigint): bigint => overFields(x, y, 8, m.distance);
const maskedSad = (x: bigint, y: bigint): bigint => overFields(x, y, 8, (a, b) => (b === 0n ? 0n : m.distance(a, b)));

function dot(width: number, isSigned: boolean): Model {
  const extend = isSigned ? m.signed : m.unsigned;
  return (x, y, z) => overFields(x.u, y.u, width, (a, b) => extend(a, width) * extend(b, width)) + extend(z.u, 32);
}

function quadSad(differences: typeof sad, width: number): Model {
  return (x, y, z) =>
    m.packed(width, m.fields(z.u, width, 4), (sum, at) => sum + differences(x.u >> BigInt(8 * at), y.u));
}

function permutedByte(from: bigint[], selector: number): bigint {
  if (selector >= 12) return selector === 12 ? 0n : 255n;
  return selector < 8 ? from[selector]! : (from[(selector - 8) * 2 + 1]! >> 7n) * 255n;
}

/** The face, the two coordinates on it, and twice the major axis. */
function cube({ f: x }: Source, { f: y }: Source, { f: z }: Source): number[] {
  if (Math.abs(z) >= Math.abs(x) && Math.abs(z) >= Math.abs(y)) return [z < 0 ? 5 : 4, z < 0 ? -x : x, -y, 2 * z];
  if (Math.abs(y) >= Math.abs(x)) return [y < 0 ? 3 : 2, x, y < 0 ? -z : z, 2 * y];
  return [x < 0 ? 1 : 0, x < 0 ? z : -z, -y, 2 * x];
}

/** The difference of the exponent fields tells an underflow. */
const fixUp: Model = (quotient, denominator, numerator) => {
  if (![numerator.f, denominator.f].every((value) => value !== 0 && Number.isFinite(value)))
    return numerator.f / denominator.f;
  const exponent = ({ u, width }: Source): bigint => magnitudeBits(u, width) >> BigInt(FRACTION_BITS[width]);
  const underflows = exponent(numerator) - exponent(denominator) < (quotient.width === 64 ? -1075n : -150n);
  const magnitude = Number.isNaN(quotient.f) ? 1 / 0 : Math.abs(quotient.f);
  return Math.sign(numerator.f) * Math.sign(denominator.f) * (underflows ? 0 : magnitude);
};

const fused: Model = (x, y, z, mode) => fma(x.f, y.f, z.f, mode);
const mixedToHalf: Model = (x, y, z, mode) => toF32(fma(x.f, y.f, z.f, mode), mode);
const unfused: Model = (x, y, z, mode) => fma(toF32(product(x.f, y.f, mode), mode), 1, z.f, mode);
const legacyFused: Model = (x, y, z) => fma(...legacy(x.f, y.f), z.f);
const legacyUnfused: Model = (x, y, z) => Math.fround(legacy(x.f, y.f).reduce((a, b) => a * b)) + z.f;
const floatDot: Model = (x, y, z) =>
  fma(Math.fround(halves(x)[0]! * halves(y)[0]! + halves(x)[1]! * halves(y)[1]!), 1, z.f);

/** By mnemonic without `v_`; without its last type it stands for every float width. */
export const FLOAT_MODELS: Record<string, Model> = {
  add: (x, y, _, mode) => fma(x.f, 1, y.f, mode),
  sub: (x, y, _, mode) => fma(x.f, 1, -y.f, mode),
  subrev: (x, y, _, mode) => fma(y.f, 1, -x.f, mode),
  mul: (x, y, _, mode) => product(x.f, y.f, mode),
  fma: fused,
  fmac: fused,
  fmamk: fused,
  fmaak: fused,
  fma_mix: fused,
  fma_mixlo: mixedToHalf,
  fma_mixhi: mixedToHalf,
  mad: unfused,
  mac: unfused,
  madmk: unfused,
  madak: unfused,
  mul_legacy: (x, y) => product(...legacy(x.f, y.f), 0),
  fma_legacy: legacyFused,
  fmac_legacy: legacyFused,
  mad_legacy: legacyUnfused,
  mac_legacy: legacyUnfused,
  mullit: (x, y, z) => (y.f > -LARGEST && z.f > 0 ? product(...legacy(x.f, y.f), 0) : -LARGEST),
  min: (x, y) => minimum(x.f, y.f),
  max: (x, y) => maximum(x.f, y.f),
  min3: (x, y, z) => minimum(x.f, y.f, z.f),
  max3: (x, y, z) => maximum(x.f, y.f, z.f),
  med3: (x, y, z) =>
    numbers(x.f, y.f, z.f).length < 3 ? minimum(x.f, y.f, z.f) : [x.f, y.f, z.f].sort((a, b) => a - b)[1]!,
  floor: (x) => Math.floor(x.f),
  ceil: (x) => Math.ceil(x.f),
  trunc: (x) => Math.trunc(x.f),
  rndne: (x) => roundToEven(x.f),
  fract: (x) => Math.min(x.f - Math.floor(x.f), 1 - 2 ** -(FRACTION_BITS[x.width] + 1)),
  rcp: (x) => 1 / x.f,
  rcp_iflag: (x) => 1 / x.f,
  rsq: (x) => 1 / Math.sqrt(x.f),
  sqrt: (x) => Math.sqrt(x.f),
  exp: (x) => 2 ** x.f,
  log: (x) => Math.log2(x.f),
  sin: (x) => Math.sin((x.f % 1) * 2 * Math.PI),
  cos: (x) => Math.cos((x.f % 1) * 2 * Math.PI),
  ldexp: (x, y) => scaled(x.f, Number(m.signed(y.u, Math.min(x.width, 32)))),
  frexp_mant: (x) => scaled(x.f, -frexpExponent(x.f)),
  frexp_exp_i32: (x) => BigInt(frexpExponent(x.f)),
  frexp_exp_i16: (x) => BigInt(frexpExponent(x.f)),
  cubeid: (x, y, z) => cube(x, y, z)[0]!,
  cubesc: (x, y, z) => cube(x, y, z)[1]!,
  cubetc: (x, y, z) => cube(x, y, z)[2]!,
  cubema: (x, y, z) => cube(x, y, z)[3]!,
  dot2_f32: floatDot,
  dot2c_f32: floatDot,
  pack_b32: (x, y) => m.joined([x.u, y.u], 16),
  div_fixup: fixUp,

  cvt_f16: (x) => x.f,
  cvt_f32: (x) => x.f,
  cvt_f64: (x) => x.f,
  cvt_i32: (x) => toI32(x.f),
  cvt_u32: (x) => toInteger(x.f, 0, 2 ** 32 - 1),
  cvt_i16: (x) => toInteger(x.f, -32768, 32767),
  cvt_u16: (x) => toInteger(x.f, 0, 65535),
  cvt_flr_i32: (x) => toI32(Math.floor(x.f)),
  cvt_rpi_i32: (x) => toI32(Math.floor(x.f + 0.5)),
  cvt_norm_i16: (x) => snorm(x.f),
  cvt_norm_u16: (x) => unorm(x.f),
  cvt_pknorm_i16: (x, y) => m.joined([snorm(x.f), snorm(y.f)], 16),
  cvt_pknorm_u16: (x, y) => m.joined([unorm(x.f), unorm(y.f)], 16),
  cvt_pkrtz_f16: (x, y) => m.joined([bitsOf(x.f, 16, 3), bitsOf(y.f, 16, 3)], 16),
  cvt_pk_u8: (x, y, z) => m.joined(bytes(z).with(Number(y.u & 3n), toInteger(roundToEven(x.f), 0, 255)), 8),
};

/** By mnemonic without `v_`; without its last type it stands for every integer type. */
export const INTEGER_MODELS: Record<string, Model> = {
  mov: (x) => x.u,
  cndmask: (x, y, z) => (z.u ? y.u : x.u),
  add: (x, y) => x.n + y.n,
  sub: (x, y) => x.n - y.n,
  add_nc: (x, y) => x.n + y.n,
  sub_nc: (x, y) => x.n - y.n,
  subrev_nc: (x, y) => y.n - x.n,
  add_co: (x, y) => carrying(x.u + y.u),
  sub_co: (x, y) => carrying(x.u - y.u),
  subrev_co: (x, y) => carrying(y.u - x.u),
  add_co_ci: (x, y, z) => carrying(x.u + y.u + z.u),
  sub_co_ci: (x, y, z) => carrying(x.u - y.u - z.u),
  subrev_co_ci: (x, y, z) => carrying(y.u - x.u - z.u),
  add3: (x, y, z) => x.u + y.u + z.u,
  xad: (x, y, z) => (x.u ^ y.u) + z.u,
  lshl_add: (x, y, z) => (x.u << (y.u & 31n)) + z.u,
  add_lshl: (x, y, z) => (x.u + y.u) << (z.u & 31n),
  mul_lo: (x, y) => x.n * y.n,
  mul_hi: (x, y) => (x.n * y.n) >> 32n,
  mul_u32: (x, y) => int24(x, false) * int24(y, false),
  mul_i32: (x, y) => int24(x, true) * int24(y, true),
  mul_hi_u32_u24: (x, y) => (int24(x, false) * int24(y, false)) >> 32n,
  mul_hi_i32_i24: (x, y) => (int24(x, true) * int24(y, true)) >> 32n,
  mad: (x, y, z) => x.n * y.n + z.n,
  mad_u32_u16: (x, y, z) => x.n * y.n + z.n,
  mad_i32_i16: (x, y, z) => x.n * y.n + z.n,
  mad_u32_u24: (x, y, z) => int24(x, false) * int24(y, false) + z.n,
  mad_i32_i24: (x, y, z) => int24(x, true) * int24(y, true) + z.n,
  mad_u64: (x, y, z) => [x.n * y.n + z.n, (x.n * y.n + z.n) >> 64n !== 0n],
  mad_i64: (x, y, z) => [x.n * y.n + z.n, (x.n * y.n + z.n) >> 64n !== 0n],
  min: (x, y) => m.least(x.n, y.n),
  max: (x, y) => m.greatest(x.n, y.n),
  min3: (x, y, z) => m.least(x.n, y.n, z.n),
  max3: (x, y, z) => m.greatest(x.n, y.n, z.n),
  med3: (x, y, z) => x.n + y.n + z.n - m.least(x.n, y.n, z.n) - m.greatest(x.n, y.n, z.n),
  not: (x) => ~x.u,
  and: (x, y) => x.u & y.u,
  or: (x, y) => x.u | y.u,
  xor: (x, y) => x.u ^ y.u,
  xnor: (x, y) => ~(x.u ^ y.u),
  or3: (x, y, z) => x.u | y.u | z.u,
  xor3: (x, y, z) => x.u ^ y.u ^ z.u,
  and_or: (x, y, z) => (x.u & y.u) | z.u,
  lshl_or: (x, y, z) => (x.u << (y.u & 31n)) | z.u,
  bfi: (x, y, z) => (x.u & y.u) | (~x.u & z.u),
  lshlrev: (x, y) => y.n << (x.u % BigInt(y.width)),
  lshrrev: (x, y) => y.n >> (x.u % BigInt(y.width)),
  ashrrev: (x, y) => y.n >> (x.u % BigInt(y.width)),
  alignbit: (x, y, z) => m.joined([y.u, x.u], 32) >> (z.u & 31n),
  alignbyte: (x, y, z) => m.joined([y.u, x.u], 32) >> ((z.u & 3n) * 8n),
  bfe_u32: (x, y, z) => m.bitField(x.n, y.u & 31n, z.u & 31n, false),
  bfe_i32: (x, y, z) => m.bitField(x.n, y.u & 31n, z.u & 31n, true),
  bfm: (x, y) => ((1n << (x.u & 31n)) - 1n) << (y.u & 31n),
  bfrev: (x) => m.reversed(x.u, 32),
  bcnt_u32: (x, y) => m.countOnes(x.u, 32) + y.u,
  ffbl: (x) => m.firstOne(x.u, 32),
  ffbh_u32: (x) => m.firstOneFromTop(x.u, 32),
  ffbh_i32: (x) => m.firstUnlikeSign(x.u, 32),
  perm: (x, y, z) => m.packed(8, bytes(z), (selector) => permutedByte([...bytes(y), ...bytes(x)], Number(selector))),
  lerp: (x, y, z) => m.packed(8, bytes(x), (byte, at) => (byte + bytes(y)[at]! + (bytes(z)[at]! & 1n)) / 2n),
  sad_u8: (x, y, z) => sad(x.u, y.u) + z.u,
  sad_hi: (x, y, z) => (sad(x.u, y.u) << 16n) + z.u,
  sad_u16: (x, y, z) => overFields(x.u, y.u, 16, m.distance) + z.u,
  sad_u32: (x, y, z) => m.distance(x.u, y.u) + z.u,
  msad: (x, y, z) => maskedSad(x.u, y.u) + z.u,
  qsad_pk_u16: quadSad(sad, 16),
  mqsad_pk_u16: quadSad(maskedSad, 16),
  mqsad_u32: quadSad(maskedSad, 32),
  dot2_i32: dot(16, true),
  dot2_u32: dot(16, false),
  dot4_i32: dot(8, true),
  dot4c_i32: dot(8, true),
  dot4_u32: dot(8, false),
  dot8_i32: dot(4, true),
  dot8_u32: dot(4, false),

  cvt_f16: (x) => Number(x.n),
  cvt_f32: (x) => Number(x.n),
  cvt_f64: (x) => Number(x.n),
  cvt_f32_ubyte0: (x) => Number(bytes(x)[0]),
  cvt_f32_ubyte1: (x) => Number(bytes(x)[1]),
  cvt_f32_ubyte2: (x) => Number(bytes(x)[2]),
  cvt_f32_ubyte3: (x) => Number(bytes(x)[3]),
  cvt_off_f32: (x) => Number(m.signed(x.u, 4)) / 16,
  cvt_pk_u16: (x, y) => m.packed(16, [x.n, y.n], (value) => m.least(value, 65535n)),
  cvt_pk_i16: (x, y) => m.packed(16, [x.n, y.n], (value) => m.within(value, -32768n, 32767n)),
  sat_pk_u8: (x) => m.packed(8, m.fields(x.u, 16, 2), (half) => m.within(m.signed(half, 16), 0n, 255n)),
};

/** An infinite result becomes `limit`, with its sign. */
function bounded(name: string, limit: number): Model {
  return (...sources) => {
    const result = FLOAT_MODELS[name]!(...sources) as number;
    const rounded = sources[0].width === 32 ? Math.fround(result) : result;
    return Math.abs(rounded) === Infinity ? Math.sign(result) * limit : result;
  };
}

const turns = ({ f }: Source): number => (Math.abs(f) > 256 && Number.isFinite(f) ? 0 : (f % 1) * 2 * Math.PI);

/** By the whole mnemonic without `v_`, from the Sea Islands manual. */
export const GCN_MODELS: Record<string, Model> = {
  add_i32: INTEGER_MODELS.add_co!,
  sub_i32: INTEGER_MODELS.sub_co!,
  subrev_i32: INTEGER_MODELS.subrev_co!,
  addc_u32: INTEGER_MODELS.add_co_ci!,
  subb_u32: INTEGER_MODELS.sub_co_ci!,
  subbrev_u32: INTEGER_MODELS.subrev_co_ci!,
  lshl_b32: (x, y) => x.u << (y.u & 31n),
  lshl_b64: (x, y) => x.u << (y.u & 63n),
  lshr_b32: (x, y) => x.u >> (y.u & 31n),
  lshr_b64: (x, y) => x.u >> (y.u & 63n),
  ashr_i32: (x, y) => x.n >> (y.u & 31n),
  ashr_i64: (x, y) => x.n >> (y.u & 63n),
  min_legacy_f32: (x, y) => (x.f < y.f ? x : y).f,
  max_legacy_f32: (x, y) => (x.f >= y.f ? x : y).f,
  rcp_clamp_f32: bounded("rcp", LARGEST),
  rsq_clamp_f32: bounded("rsq", LARGEST),
  log_clamp_f32: bounded("log", LARGEST),
  rcp_clamp_f64: bounded("rcp", Number.MAX_VALUE),
  rsq_clamp_f64: bounded("rsq", Number.MAX_VALUE),
  rcp_legacy_f32: bounded("rcp", 0),
  rsq_legacy_f32: bounded("rsq", 0),
  log_legacy_f32: FLOAT_MODELS.log!,
  exp_legacy_f32: FLOAT_MODELS.exp!,
  sin_f32: (x) => Math.sin(turns(x)),
  cos_f32: (x) => Math.cos(turns(x)),
  cvt_pkaccum_u8_f32: FLOAT_MODELS.cvt_pk_u8!,
};
