/** The meanings that GCN has and RDNA2 dropped or changed. */
import type { Inst } from "../../../ir/inst.js";
import { op } from "../../../ir/ops/index.js";
import { F64 } from "../../../ir/types.js";
import { CONVERSIONS } from "./convert.js";
import { floatMeaning, isFraction, LARGEST_F32 } from "./float.js";
import { bitsOf, withSignOf } from "./float-bits.js";
import type { Meaning, Meanings } from "./meaning.js";

/** An infinite result becomes `limit`, with its sign. */
function finite(name: string, limit: (result: Inst) => number): Meaning {
  return (b, x, y, z) => {
    const result = floatMeaning(name)!(b, x, y, z);
    return b.select(
      b.op(op.isInf, result),
      withSignOf(b, b.float(result.type, limit(result)), bitsOf(b, result)),
      result,
    );
  };
}

const largest = ({ type }: Inst): number => (type === F64 ? Number.MAX_VALUE : LARGEST_F32);
const zero = (): number => 0;

/** A finite angle of more than 256 turns counts as none. */
function withinRange(name: string, ofNone: number): Meaning {
  return (b, x, y, z) => {
    const result = floatMeaning(name)!(b, x, y, z);
    return isFraction(x) ? result : b.pick(b.and(b.on(op.fogt, b.fabs(x), 256), b.isFinite(x)), ofNone, result);
  };
}

export const GFX7_MEANINGS: Meanings = {
  v_lshl_b32: (b, x, count) => b.shl(x, count),
  v_lshl_b64: (b, x, count) => b.shl(x, count),
  v_lshr_b32: (b, x, count) => b.lshr(x, count),
  v_lshr_b64: (b, x, count) => b.lshr(x, count),
  v_ashr_i32: (b, x, count) => b.ashr(x, count),
  v_ashr_i64: (b, x, count) => b.ashr(x, count),

  // With a NaN on either side, these give the second source.
  v_min_legacy_f32: (b, x, y) => b.select(b.on(op.folt, x, y), x, y),
  v_max_legacy_f32: (b, x, y) => b.select(b.on(op.foge, x, y), x, y),

  v_rcp_clamp_f32: finite("v_rcp_f32", largest),
  v_rcp_clamp_f64: finite("v_rcp_f64", largest),
  v_rsq_clamp_f32: finite("v_rsq_f32", largest),
  v_rsq_clamp_f64: finite("v_rsq_f64", largest),
  v_log_clamp_f32: finite("v_log_f32", largest),
  v_rcp_legacy_f32: finite("v_rcp_f32", zero),
  v_rsq_legacy_f32: finite("v_rsq_f32", zero),
  // They differ from the others only in their last bits.
  v_log_legacy_f32: (b, x) => b.op(op.log2, x),
  v_exp_legacy_f32: (b, x) => b.op(op.exp2, x),
  v_sin_f32: withinRange("v_sin_f32", 0),
  v_cos_f32: withinRange("v_cos_f32", 1),

  v_cvt_pkaccum_u8_f32: CONVERSIONS.v_cvt_pk_u8_f32!,
};
