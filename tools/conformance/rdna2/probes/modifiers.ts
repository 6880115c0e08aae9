/** Probes of the modifiers, each on a few opcodes that take it. */
import { allOpcodes } from "../../../../src/guests/amd/isa/opcodes.js";
import * as m from "./bit-model.js";
import { bitsOf, floatOf, isDenormal, type Mode, type Width } from "./numbers.js";
import type { Probe } from "./probe.js";
import { type Form, vectorProbe } from "./vector.js";
import type { Answer } from "./vector-model.js";

function probesOf(names: string, form: Form): Probe[] {
  return names.split(" ").map((name) => vectorProbe(allOpcodes().find((opcode) => opcode.name === name)!, 32, form)!);
}

function asNumber(answer: Answer, width: Width): number {
  if (typeof answer === "bigint" || typeof answer === "boolean") throw new Error("The result is not a float.");
  return floatOf(bitsOf(answer, width), width);
}

/** -|x| and -y. */
function signs(width: Width): Form {
  const sign = 1n << BigInt(width - 1);
  return {
    operand: (index, register) => [`-|${register}|`, `-${register}`][index] ?? register,
    source: (index, bits) => [bits | sign, bits ^ sign][index] ?? bits,
  };
}

function clamp(width: Width): Form {
  return { modifiers: "clamp", answer: (answer) => Math.min(Math.max(asNumber(answer, width) || 0, 0), 1) };
}

function saturate(low: bigint, high: bigint): Form {
  return { modifiers: "clamp", answer: (answer) => m.within(answer as bigint, low, high) };
}

/** The second source is written as `text`, which stands for `bits`. */
function constant(text: string, bits: bigint): Form {
  return {
    operand: (index, register) => (index === 1 ? text : register),
    source: (index, own) => (index === 1 ? bits : own),
  };
}

const PARTS = {
  BYTE_0: [0, 8],
  BYTE_2: [16, 8],
  BYTE_3: [24, 8],
  WORD_0: [0, 16],
  WORD_1: [16, 16],
  DWORD: [0, 32],
} as const;
type Part = keyof typeof PARTS;

/** The first source is sign-extended with `signExtends`. */
function sdwa(sources: [Part, Part], result: Part, rest: "PAD" | "SEXT" | "PRESERVE", signExtends = false): Form {
  return {
    modifiers: `dst_sel:${result} dst_unused:UNUSED_${rest} src0_sel:${sources[0]} src1_sel:${sources[1]}`,
    operand: (index, register) => (index === 0 && signExtends ? `sext(${register})` : register),
    source(index, bits) {
      const [offset, width] = PARTS[sources[index] ?? "DWORD"];
      return m.bitField(bits, BigInt(offset), BigInt(width), index === 0 && signExtends);
    },
    place(bits, old) {
      const [offset, width] = PARTS[result];
      const others = rest === "PRESERVE" ? old & ~(m.unsigned(-1n, width) << BigInt(offset)) : 0n;
      return m.unsigned((m.bitField(bits, 0n, BigInt(width), rest === "SEXT") << BigInt(offset)) | others, 32);
    },
  };
}

const swapped = (bits: bigint): bigint => m.joined(m.fields(bits, 16, 2).reverse(), 16);

export const MODIFIER_PROBES: readonly Probe[] = [
  ...probesOf("v_add_f32 v_fma_f32 v_cndmask_b32 v_cmp_lt_f32 v_max_f32", signs(32)),
  ...probesOf("v_mul_f64 v_cmp_ge_f64", signs(64)),
  ...probesOf("v_add_f16 v_pack_b32_f16", signs(16)),
  ...probesOf("v_mul_f32 v_cvt_f32_f16", clamp(32)),
  ...probesOf("v_add_f64", clamp(64)),
  ...probesOf("v_mul_f16 v_pk_add_f16", clamp(16)),
  ...probesOf(
    "v_add_nc_u32 v_sub_nc_u32 v_subrev_nc_u32 v_add_co_u32 v_sub_co_ci_u32 v_mul_u32_u24 v_mad_u32_u24 v_mad_u32_u16 v_sad_u32 v_dot2_u32_u16 v_dot4_u32_u8",
    saturate(0n, 2n ** 32n - 1n),
  ),
  ...probesOf(
    "v_add_nc_i32 v_sub_nc_i32 v_mul_i32_i24 v_mad_i32_i24 v_mad_i32_i16 v_dot2_i32_i16 v_dot8_i32_i4",
    saturate(-(2n ** 31n), 2n ** 31n - 1n),
  ),
  ...probesOf("v_add_nc_u16 v_sub_nc_u16 v_mad_u16 v_pk_sub_u16", saturate(0n, 65535n)),
  ...probesOf("v_add_nc_i16 v_sub_nc_i16 v_mad_i16 v_pk_add_i16", saturate(-32768n, 32767n)),
  ...probesOf("v_mad_u64_u32", saturate(0n, 2n ** 64n - 1n)),
  ...probesOf("v_mad_i64_i32", saturate(-(2n ** 63n), 2n ** 63n - 1n)),

  ...probesOf("v_mul_f32 v_add_nc_u32 v_med3_f32", constant("-4.0", 0xc080_0000n)),
  ...probesOf("v_mul_f16", constant("0.15915494", 0x3118n)),
  ...probesOf("v_pk_add_f16", constant("0.5", 0x3800n)),
  ...probesOf("v_mul_f64 v_cmp_lt_u64", constant("2.0", 0x4000_0000_0000_0000n)),
  ...probesOf("v_add_f64", constant("0x40091eb8", 0x4009_1eb8_0000_0000n)),
  ...probesOf("v_cmp_lt_i64 v_lshrrev_b64 v_ldexp_f32 v_ldexp_f64 v_mul_lo_u16", constant("-7", -7n)),
  ...probesOf("v_ldexp_f32 v_bfe_i32 v_cmp_class_f32 v_cmp_class_f64", constant("0x11f", 0x11fn)),
  ...probesOf("v_cmp_class_f32 v_cmp_class_f16", constant("0x267", 0x267n)),

  ...probesOf("v_add_nc_u32 v_mul_u32_u24", sdwa(["BYTE_2", "WORD_1"], "DWORD", "PAD")),
  ...probesOf("v_sub_nc_u32", sdwa(["BYTE_3", "BYTE_0"], "WORD_1", "PAD", true)),
  ...probesOf("v_xor_b32", sdwa(["WORD_0", "DWORD"], "BYTE_2", "SEXT", true)),
  ...probesOf("v_or_b32 v_cndmask_b32", sdwa(["DWORD", "BYTE_3"], "BYTE_2", "PRESERVE")),
  ...probesOf("v_mul_f16", sdwa(["WORD_1", "WORD_0"], "WORD_1", "PRESERVE")),
  ...probesOf("v_mad_u16 v_fma_f16", {
    modifiers: "op_sel:[1,0,1,1]",
    source: (index, bits) => (index === 1 ? bits : swapped(bits)),
    place: (bits, old) => m.joined([old, bits], 16),
  }),
  ...probesOf("v_pk_mul_f16", {
    modifiers: "op_sel:[1,0] op_sel_hi:[0,0] neg_lo:[0,1] neg_hi:[1,0]",
    source: (index, bits) => (index === 0 ? swapped(bits) ^ 0x8000_0000n : m.joined([bits ^ 0x8000n, bits], 16)),
  }),
  ...probesOf("v_fma_mix_f32", {
    modifiers: "op_sel:[1,0,0] op_sel_hi:[1,1,0]",
    operand: (index, register) => (index === 1 ? `-|${register}|` : register),
    source: (index, bits) =>
      index === 2 ? bits : bitsOf(floatOf(m.unsigned(index ? bits | 0x8000n : bits >> 16n, 16), 16), 32),
  }),
];

/** These need a mode that flushes denormals, since `omod` does nothing in any other. */
export const OMOD_PROBES: readonly Probe[] = Object.entries({ "mul:2": 2, "mul:4": 4, "div:2": 0.5 }).flatMap(
  ([modifiers, factor]) => probesOf("v_add_f32", { modifiers, answer: (answer) => asNumber(answer, 32) * factor + 0 }),
);

const flush = (bits: bigint): bigint => (isDenormal(m.unsigned(bits, 32), 32) ? bits & 0x8000_0000n : bits);
const flushResult = (answer: Answer): Answer => floatOf(flush(bitsOf(asNumber(answer, 32), 32)), 32);

/** These need a mode that flushes denormals, and a host that asks for that to be exact. */
export const FLUSH_PROBES: readonly Probe[] = [
  ...probesOf("v_sub_f32 v_mul_f32 v_fma_f32 v_max_f32", { source: (_, bits) => flush(bits), answer: flushResult }),
  ...probesOf("v_cmp_eq_f32 v_ceil_f32", { source: (_, bits) => flush(bits) }),
  ...probesOf("v_cmp_class_f32 v_cndmask_b32", {}),
];

const ROUNDED =
  "v_add_f32 v_mul_f32 v_fma_f32 v_add_f64 v_mul_f64 v_fma_f64 v_add_f16 v_pk_fma_f16 v_cvt_f16_f32 v_cvt_f32_f64 v_cvt_f32_i32 v_cvt_f32_u32 v_mul_legacy_f32 v_ldexp_f32 v_ldexp_f64 v_ldexp_f16";

export const ROUNDING_PROBES: readonly Probe[] = ([1, 2, 3] as Mode[]).flatMap((mode) =>
  probesOf(ROUNDED, { mode }).map((probe) => ({
    ...probe,
    opcodes: [...probe.opcodes, "s_round_mode"],
    code: `s_round_mode ${mode * 5}\n${probe.code}\ns_round_mode 0`,
  })),
);
