// Images. opcode.ts explains the columns. The suffixes of a name say which address registers it takes.
import { inNumberOrder, parseRows, type Row } from "./opcode.js";

/** Each of these also compares, 8 numbers on (`image_sample_c_l`), and takes an offset, 16 on (`image_sample_l_o`). */
const SAMPLING = `
  32 image_sample       texel =  ; sampler
  33 image_sample_cl    texel =  ; sampler
  34 image_sample_d     texel =  ; sampler
  35 image_sample_d_cl  texel =  ; sampler
  36 image_sample_l     texel =  ; sampler
  37 image_sample_b     texel =  ; sampler
  38 image_sample_b_cl  texel =  ; sampler
  39 image_sample_lz    texel =  ; sampler
  64 image_gather4      texel =  ; sampler
  65 image_gather4_cl   texel =  ; sampler
  68 image_gather4_l    texel =  ; sampler
  69 image_gather4_b    texel =  ; sampler
  70 image_gather4_b_cl texel =  ; sampler
  71 image_gather4_lz   texel =  ; sampler
`;

const OTHERS = `
    0 image_load                texel =
    1 image_load_mip            texel =
    2 image_load_pck            texel =
    3 image_load_pck_sgn        texel =
    4 image_load_mip_pck        texel =
    5 image_load_mip_pck_sgn    texel =
    8 image_store                     = texel
    9 image_store_mip                 = texel
   10 image_store_pck                 = texel
   11 image_store_mip_pck             = texel
   14 image_get_resinfo         texel =
   15 image_atomic_swap         texel = texel ; atomic
   16 image_atomic_cmpswap      texel = texel ; atomic
   17 image_atomic_add          texel = texel ; atomic
   18 image_atomic_sub          texel = texel ; atomic
   20 image_atomic_smin         texel = texel ; atomic
   21 image_atomic_umin         texel = texel ; atomic
   22 image_atomic_smax         texel = texel ; atomic
   23 image_atomic_umax         texel = texel ; atomic
   24 image_atomic_and          texel = texel ; atomic
   25 image_atomic_or           texel = texel ; atomic
   26 image_atomic_xor          texel = texel ; atomic
   27 image_atomic_inc          texel = texel ; atomic
   28 image_atomic_dec          texel = texel ; atomic
   29 image_atomic_fcmpswap     texel = texel ; atomic
   30 image_atomic_fmin         texel = texel ; atomic
   31 image_atomic_fmax         texel = texel ; atomic
   96 image_get_lod             texel =       ; sampler
   97 image_gather4h            texel =       ; sampler
  104 image_sample_cd           texel =       ; sampler
  105 image_sample_cd_cl        texel =       ; sampler
  106 image_sample_c_cd         texel =       ; sampler
  107 image_sample_c_cd_cl      texel =       ; sampler
  108 image_sample_cd_o         texel =       ; sampler
  109 image_sample_cd_cl_o      texel =       ; sampler
  110 image_sample_c_cd_o       texel =       ; sampler
  111 image_sample_c_cd_cl_o    texel =       ; sampler
  128 image_msaa_load           texel =
  230 image_bvh_intersect_ray    b128 =
  231 image_bvh64_intersect_ray  b128 =
`;

export function imageRows(): Row[] {
  const form = (row: Row, name: string, step: number): Row => ({ ...row, name, number: row.number + step });
  const sampling = parseRows(SAMPLING)
    .flatMap((row) => [row, form(row, row.name.replace(/sample|gather4/, "$&_c"), 8)])
    .flatMap((row) => [row, form(row, `${row.name}_o`, 16)]);
  const rows = [...sampling, ...parseRows(OTHERS)];
  // Whatever takes gradients also takes them as halves.
  const g16 = rows.filter(({ name }) => /_c?d(_|$)/.test(name)).map((row) => form(row, `${row.name}_g16`, 128));
  return inNumberOrder(rows, g16);
}

/** On the PS5, each lookup that takes derivatives has a second form, in which its sampler may adjust them. */
export function adjustedRows(): Row[] {
  return imageRows()
    .filter(({ name }) => /^image_(sample|gather4)(_c)?(_b)?(_cl)?(_o)?$/.test(name))
    .map((row) => ({ ...row, name: `${row.name}_a`, number: row.number + 128 }));
}
