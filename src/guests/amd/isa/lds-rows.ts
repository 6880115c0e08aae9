// The local and global data shares. opcode.ts explains the columns.
import { inNumberOrder, parseRows, type Row, widened } from "./opcode.js";

/**
 * Each of these has several forms, told by the high bits of its number: 32 returns the old value (`ds_add_rtn_u32`), 64
 * works on 64 bits (`ds_add_u64`), and 128 takes a lone operand from memory too (`ds_add_src2_u32`).
 */
const ATOMICS = `
   0 ds_add_u32   = addr b32
   1 ds_sub_u32   = addr b32
   2 ds_rsub_u32  = addr b32
   3 ds_inc_u32   = addr b32
   4 ds_dec_u32   = addr b32
   5 ds_min_i32   = addr b32
   6 ds_max_i32   = addr b32
   7 ds_min_u32   = addr b32
   8 ds_max_u32   = addr b32
   9 ds_and_b32   = addr b32
  10 ds_or_b32    = addr b32
  11 ds_xor_b32   = addr b32
  12 ds_mskor_b32 = addr b32 b32
  16 ds_cmpst_b32 = addr b32 b32
  17 ds_cmpst_f32 = addr b32 b32
  18 ds_min_f32   = addr b32
  19 ds_max_f32   = addr b32
`;

const OTHERS = `
   13 ds_write_b32                 = addr b32
   14 ds_write2_b32                = addr b32 b32 ; pair
   15 ds_write2st64_b32            = addr b32 b32 ; pair
   20 ds_nop                       =
   21 ds_add_f32                   = addr b32
   24 ds_gws_sema_release_all      =              ; gds
   25 ds_gws_init                  = addr         ; gds
   26 ds_gws_sema_v                =              ; gds
   27 ds_gws_sema_br               = addr         ; gds
   28 ds_gws_sema_p                =              ; gds
   29 ds_gws_barrier               = addr         ; gds
   30 ds_write_b8                  = addr b32
   31 ds_write_b16                 = addr b32
   45 ds_wrxchg_rtn_b32        b32 = addr b32
   46 ds_wrxchg2_rtn_b32       b64 = addr b32 b32 ; pair
   47 ds_wrxchg2st64_rtn_b32   b64 = addr b32 b32 ; pair
   52 ds_wrap_rtn_b32          b32 = addr b32 b32
   53 ds_swizzle_b32           b32 = addr
   54 ds_read_b32              b32 = addr
   55 ds_read2_b32             b64 = addr         ; pair
   56 ds_read2st64_b32         b64 = addr         ; pair
   57 ds_read_i8               b32 = addr
   58 ds_read_u8               b32 = addr
   59 ds_read_i16              b32 = addr
   60 ds_read_u16              b32 = addr
   61 ds_consume               b32 =
   62 ds_append                b32 =
   63 ds_ordered_count         b32 = addr         ; gds
   77 ds_write_b64                 = addr b64
   78 ds_write2_b64                = addr b64 b64 ; pair
   79 ds_write2st64_b64            = addr b64 b64 ; pair
   85 ds_add_rtn_f32           b32 = addr b32
  109 ds_wrxchg_rtn_b64        b64 = addr b64
  110 ds_wrxchg2_rtn_b64      b128 = addr b64 b64 ; pair
  111 ds_wrxchg2st64_rtn_b64  b128 = addr b64 b64 ; pair
  118 ds_read_b64              b64 = addr
  119 ds_read2_b64            b128 = addr         ; pair
  120 ds_read2st64_b64        b128 = addr         ; pair
  126 ds_condxchg32_rtn_b64    b64 = addr b64
  141 ds_write_src2_b32            = addr
  149 ds_add_src2_f32              = addr
  160 ds_write_b8_d16_hi           = addr b32
  161 ds_write_b16_d16_hi          = addr b32
  162 ds_read_u8_d16           b32 = addr
  163 ds_read_u8_d16_hi        b32 = addr
  164 ds_read_i8_d16           b32 = addr
  165 ds_read_i8_d16_hi        b32 = addr
  166 ds_read_u16_d16          b32 = addr
  167 ds_read_u16_d16_hi       b32 = addr
  176 ds_write_addtid_b32          = b32
  177 ds_read_addtid_b32       b32 =
  178 ds_permute_b32           b32 = addr b32
  179 ds_bpermute_b32          b32 = addr b32
  205 ds_write_src2_b64            = addr
  222 ds_write_b96                 = addr b96
  223 ds_write_b128                = addr b128
  254 ds_read_b96              b96 = addr
  255 ds_read_b128            b128 = addr
`;

function formsOf(row: Row): Row[] {
  const form = (infix: string, step: number, operands: Partial<Row>): Row => ({
    ...row,
    ...operands,
    name: row.name.replace(/_.32$/, `_${infix}$&`),
    number: row.number + step,
  });
  const narrow = [row, form("rtn", 32, { results: ["b32"] })];
  if (row.sources.length === 2) narrow.push(form("src2", 128, { sources: ["addr"] }));
  return narrow.flatMap((each) => [each, widened(each, each.name.replace(/32$/, "64"), 64)]);
}

export function ldsRows(): Row[] {
  return inNumberOrder(parseRows(ATOMICS).flatMap(formsOf), parseRows(OTHERS));
}
