// GCN's opcodes, as they differ from RDNA2's. opcode.ts explains the columns.
import { type Encoding, inNumberOrder, parseRows, type Row, Trait } from "./opcode.js";

/** The numbers that mean what they do on gfx1013, where that has them. */
const SHARED: Partial<Record<Encoding, string>> = {
  SOP1: "3-52",
  SOP2: "0-44",
  SOPK: "0 2-21",
  SOPC: "0-15",
  SOPP: "0-2 4-26",
  SMEM: "0-4 8-12",
  VOP1: "0-26 32-68",
  VOP2: "3-12 15-29 31-33 47",
  VOPC: "0-136 144-152 160-168 176-184 192-199 208-215 224-231 240-247",
  VOP3: "320-375",
  VINTRP: "0-2",
  DS: "0-20 24-84 96-147 192-255",
  FLAT: "8-24 26 28-31 48-96",
  MUBUF: "0-24 26 28-31 48-51 53-96",
  MTBUF: "0-7",
  MIMG: "0-96 104-111",
  EXP: "0",
};

/** The PS4 Pro adds 16-bit, packed and three-operand arithmetic, under the numbers that RDNA2 has for them. */
const PRO: Partial<Record<Encoding, string>> = {
  VOP1: "80-101",
  VOP2: "50-59",
  VOPC: "137-143 153-159 169-174 185-190 200-207 216-223 232-239 248-255",
  VOP3: "767-1023",
  VOP3P: "0-18",
};

const OWN: Partial<Record<Encoding, string>> = {
  SOP1: "50 s_cbranch_join = b32",
  SOP2: "43 s_cbranch_g_fork = b64 b64",
  SOPK: "17 s_cbranch_i_fork = b64 label",
  SOPC: "16 s_setvskip = b32 b32",
  SMEM: `
    29 s_dcache_inv_vol     =
    30 s_memtime        b64 =
    31 s_dcache_inv         =`,
  VOP1: `
    38 v_log_clamp_f32  f32 = f32
    40 v_rcp_clamp_f32  f32 = f32
    41 v_rcp_legacy_f32 f32 = f32
    44 v_rsq_clamp_f32  f32 = f32
    45 v_rsq_legacy_f32 f32 = f32
    48 v_rcp_clamp_f64  f64 = f64
    50 v_rsq_clamp_f64  f64 = f64
    69 v_log_legacy_f32 f32 = f32
    70 v_exp_legacy_f32 f32 = f32`,
  VOP2: `
     0 v_cndmask_b32             b32 = b32 b32 mask
     1 v_readlane_b32            b32 = b32 b32     ; sdst lane
     2 v_writelane_b32           b32 = b32 b32     ; lane
    13 v_min_legacy_f32          f32 = f32 f32
    14 v_max_legacy_f32          f32 = f32 f32
    21 v_lshr_b32                b32 = b32 b32
    23 v_ashr_i32                b32 = b32 b32
    25 v_lshl_b32                b32 = b32 b32
    30 v_bfm_b32                 b32 = b32 b32
    34 v_bcnt_u32_b32            b32 = b32 b32
    35 v_mbcnt_lo_u32_b32        b32 = b32 b32
    36 v_mbcnt_hi_u32_b32        b32 = b32 b32
    37 v_add_i32            b32 mask = b32 b32
    38 v_sub_i32            b32 mask = b32 b32
    39 v_subrev_i32         b32 mask = b32 b32
    40 v_addc_u32           b32 mask = b32 b32 mask
    41 v_subb_u32           b32 mask = b32 b32 mask
    42 v_subbrev_u32        b32 mask = b32 b32 mask
    43 v_ldexp_f32               f32 = f32 b32
    44 v_cvt_pkaccum_u8_f32      b32 = f32 b32 b32 ; mac
    45 v_cvt_pknorm_i16_f32      b32 = f32 f32
    46 v_cvt_pknorm_u16_f32      b32 = f32 f32
    48 v_cvt_pk_u16_u32          b32 = b32 b32
    49 v_cvt_pk_i16_i32          b32 = b32 b32`,
  VOP3: `
    353 v_lshl_b64 b64 = b64 b32
    354 v_lshr_b64 b64 = b64 b32
    355 v_ashr_i64 b64 = b64 b32
    833 v_mad_f16  f16 = f16 f16 f16 ; pro`,
  VOP3P: `
    32 v_mad_mix_f32   f32 = mix mix mix ; pro
    33 v_mad_mixlo_f16 f16 = mix mix mix ; pro
    34 v_mad_mixhi_f16 f16 = mix mix mix ; pro`,
  MUBUF: `
    112 buffer_wbinvl1_vol =
    113 buffer_wbinvl1     =`,
  MIMG: "19 image_atomic_rsub texel = texel ; atomic",
};

function within(ranges: string | undefined, rows: readonly Row[]): Row[] {
  const bounds = ranges?.split(" ").map((range) => range.split("-").map(Number)) ?? [];
  return rows.filter(({ number }) => bounds.some(([first, last = first]) => number >= first! && number <= last!));
}

/** `v_cmpx` writes a destination as well as EXEC. Compares of floats have a signalling twin, 64 numbers on. */
function compares(rows: Row[]): Row[] {
  const all = rows.map((row): Row => (row.traits & Trait.exec ? { ...row, results: ["mask", "mask"] } : row));
  const signalling = all.filter(({ number }) => number < 64);
  return [
    ...all,
    ...signalling.map((row) => ({ ...row, name: row.name.replace("cmp", "cmps"), number: row.number + 64 })),
  ];
}

/** `rdna2` has that generation's rows of the encoding. */
export function gfx7Rows(encoding: Encoding, rdna2: readonly Row[]): Row[] {
  const older = rdna2.filter(({ name }) => !/^v_fmac?_legacy/.test(name));
  const added = within(PRO[encoding], older).map((row) => ({ ...row, traits: row.traits | Trait.pro }));
  const rows = [...within(SHARED[encoding], older), ...added, ...(OWN[encoding] ? parseRows(OWN[encoding]) : [])];
  const all = inNumberOrder(encoding === "VOPC" ? compares(rows) : rows);
  const traits = Trait.gfx7 | (encoding === "VINTRP" ? Trait.short : 0);
  return all.map((row) => ({ ...row, traits: row.traits | traits }));
}
