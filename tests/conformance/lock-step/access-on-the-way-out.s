// {"guest":"wave32","threads":32,"data":2248}
  v_lshlrev_b32 v1, 5, v0
  v_add_nc_u32 v2, 31, v0
  v_add_nc_u32 v3, 49, v0
  v_add_nc_u32 v4, 43, v0
  v_add_nc_u32 v5, 33, v0
  v_mul_lo_u32 v5, 2138075886, v5
  v_lshlrev_b32 v14, 3, v0
  ds_write_b64 v14, v[2:3]
  ds_write_b64 v14, v[2:3] offset:256
  v_bfe_u32 v10, v5, 9, 2
  s_mov_b32 s40, exec_lo
label1:
  v_add_nc_u32 v10, -1, v10
  v_cmp_gt_i32 vcc_lo, 1, v10
  s_and_saveexec_b32 s42, vcc_lo
  ds_read_b32 v16, v14 offset:32
  v_mov_b32 v6, v16
  ds_write_b32 v14, v6
  s_andn2_b32 s42, s42, exec_lo
  s_cbranch_scc0 label0
  s_mov_b32 exec_lo, s42
  s_branch label1
label0:
  s_mov_b32 exec_lo, s40
  v_xor_b32 v2, v16, v2
  v_mov_b32 v14, v1
  buffer_store_dwordx4 v[2:5], v14, s[0:3], 0 offen
