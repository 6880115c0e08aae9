// Scalar, buffer and flat memory. opcode.ts explains the columns.
import { inNumberOrder, type OperandKind, parseRows, type Row, widened } from "./opcode.js";

/** The first source is the base: an address or a buffer descriptor. */
const SCALAR = `
   0 s_load_dword               b32 = b64
   1 s_load_dwordx2             b64 = b64
   2 s_load_dwordx4            b128 = b64
   3 s_load_dwordx8            b256 = b64
   4 s_load_dwordx16           b512 = b64
   5 s_scratch_load_dword       b32 = b64
   6 s_scratch_load_dwordx2     b64 = b64
   7 s_scratch_load_dwordx4    b128 = b64
   8 s_buffer_load_dword        b32 = b128
   9 s_buffer_load_dwordx2      b64 = b128
  10 s_buffer_load_dwordx4     b128 = b128
  11 s_buffer_load_dwordx8     b256 = b128
  12 s_buffer_load_dwordx16    b512 = b128
  16 s_store_dword                  = b64 b32
  17 s_store_dwordx2                = b64 b64
  18 s_store_dwordx4                = b64 b128
  21 s_scratch_store_dword          = b64 b32
  22 s_scratch_store_dwordx2        = b64 b64
  23 s_scratch_store_dwordx4        = b64 b128
  24 s_buffer_store_dword           = b128 b32
  25 s_buffer_store_dwordx2         = b128 b64
  26 s_buffer_store_dwordx4         = b128 b128
  31 s_gl1_inv                      =
  32 s_dcache_inv                   =
  33 s_dcache_wb                    =
  36 s_memtime                  b64 =
  37 s_memrealtime              b64 =
  38 s_atc_probe                    = b64 imm
  39 s_atc_probe_buffer             = b128 imm
  40 s_dcache_discard               = b64
  41 s_dcache_discard_x2            = b64
  42 s_get_waveid_in_workgroup  b32 =
`;

// The encodings share the tables below, each with its own prefix to the names. The operands listed are the data; the
// address follows from the fields.

const TRANSFERS = `
   8 load_ubyte          b32 =
   9 load_sbyte          b32 =
  10 load_ushort         b32 =
  11 load_sshort         b32 =
  12 load_dword          b32 =
  13 load_dwordx2        b64 =
  14 load_dwordx4       b128 =
  15 load_dwordx3        b96 =
  24 store_byte              = b32
  25 store_byte_d16_hi       = b32
  26 store_short             = b32
  27 store_short_d16_hi      = b32
  28 store_dword             = b32
  29 store_dwordx2           = b64
  30 store_dwordx4           = b128
  31 store_dwordx3           = b96
  32 load_ubyte_d16      b32 =
  33 load_ubyte_d16_hi   b32 =
  34 load_sbyte_d16      b32 =
  35 load_sbyte_d16_hi   b32 =
  36 load_short_d16      b32 =
  37 load_short_d16_hi   b32 =
`;

/** Each has an `_x2` form for 64 bits, 32 numbers on. */
const ATOMICS = `
  48 atomic_swap     b32 = b32 ; atomic
  49 atomic_cmpswap  b32 = b64 ; atomic
  50 atomic_add      b32 = b32 ; atomic
  51 atomic_sub      b32 = b32 ; atomic
  53 atomic_smin     b32 = b32 ; atomic
  54 atomic_umin     b32 = b32 ; atomic
  55 atomic_smax     b32 = b32 ; atomic
  56 atomic_umax     b32 = b32 ; atomic
  57 atomic_and      b32 = b32 ; atomic
  58 atomic_or       b32 = b32 ; atomic
  59 atomic_xor      b32 = b32 ; atomic
  60 atomic_inc      b32 = b32 ; atomic
  61 atomic_dec      b32 = b32 ; atomic
  62 atomic_fcmpswap b32 = b64 ; atomic
  63 atomic_fmin     b32 = b32 ; atomic
  64 atomic_fmax     b32 = b32 ; atomic
`;

const FORMATTED = `
    0 load_format_x          b32 =
    1 load_format_xy         b64 =
    2 load_format_xyz        b96 =
    3 load_format_xyzw      b128 =
    4 store_format_x             = b32
    5 store_format_xy            = b64
    6 store_format_xyz           = b96
    7 store_format_xyzw          = b128
  128 load_format_d16_x      b32 =
  129 load_format_d16_xy     b32 =
  130 load_format_d16_xyz    b64 =
  131 load_format_d16_xyzw   b64 =
  132 store_format_d16_x         = b32
  133 store_format_d16_xy        = b32
  134 store_format_d16_xyz       = b64
  135 store_format_d16_xyzw      = b64
`;

const BUFFER_ONLY = `
   38 load_format_d16_hi_x  b32 =
   39 store_format_d16_hi_x     = b32
   52 atomic_csub           b32 = b32 ; atomic
  113 gl0_inv                   =
  114 gl1_inv                   =
`;

const GLOBAL_ONLY = `
  22 load_dword_addtid  b32 =
  23 store_dword_addtid     = b32
  52 atomic_csub        b32 = b32 ; atomic
`;

function atomics(rows = parseRows(ATOMICS)): Row[] {
  return rows.flatMap((row) => [row, widened(row, `${row.name}_x2`, 32)]);
}

/** Scalar memory has the integer atomics, with `base` before their data. Their numbers leave no gap for `csub`. */
function scalarAtomics(prefix: string, first: number, base: OperandKind): Row[] {
  const rows = parseRows(ATOMICS).filter(({ name }) => !name.startsWith("atomic_f"));
  const forms = named(prefix, atomics(rows.map((row, index) => ({ ...row, number: first + index }))));
  return forms.map((row) => ({ ...row, sources: [base, ...row.sources] }));
}

function named(prefix: string, ...tables: Row[][]): Row[] {
  return inNumberOrder(...tables).map((row) => ({ ...row, name: `${prefix}_${row.name}` }));
}

/** MTBUF numbers the `d16` forms from 8. */
function typedRows(): Row[] {
  return parseRows(FORMATTED).map((row) => (row.number < 128 ? row : { ...row, number: row.number - 120 }));
}

export const MEMORY = {
  SMEM: (): Row[] => [
    ...parseRows(SCALAR),
    ...scalarAtomics("s_buffer", 64, "b128"),
    ...scalarAtomics("s", 128, "b64"),
  ],
  MUBUF: (): Row[] => named("buffer", parseRows(FORMATTED), parseRows(TRANSFERS), atomics(), parseRows(BUFFER_ONLY)),
  MTBUF: (): Row[] => named("tbuffer", typedRows()),
  FLAT: (): Row[] => named("flat", parseRows(TRANSFERS), atomics()),
  GLOBAL: (): Row[] => named("global", parseRows(TRANSFERS), atomics(), parseRows(GLOBAL_ONLY)),
  SCRATCH: (): Row[] => named("scratch", parseRows(TRANSFERS)),
};
