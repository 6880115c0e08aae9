// {"guest":"wave32","threads":40,"width":8,"data":827}
  v_mul_lo_u32 v1, 8, v1
  v_add_nc_u32 v0, v1, v0
  v_lshlrev_b32 v1, 5, v0
  v_add_nc_u32 v2, 46, v0
  v_add_nc_u32 v3, 33, v0
  v_add_nc_u32 v4, 36, v0
  v_add_nc_u32 v5, 2, v0
  v_mul_lo_u32 v3, 3639576865, v3
  v_bfe_u32 v6, v3, 23, 8
  v_cmp_gt_u32 vcc_lo, 2, v6
  s_and_saveexec_b32 s40, vcc_lo
  s_cbranch_execz label9
  s_cbranch_execz label8
  v_cmp_gt_i32 vcc_lo, 1, v11
  s_and_saveexec_b32 s48, vcc_lo
  s_cbranch_execz label3
  s_mov_b32 exec_lo, s30
  v_add_nc_u32 v5, s29, v5
label3:
  s_andn2_b32 exec_lo, s48, exec_lo
  s_mov_b32 exec_lo, s48
  s_mov_b32 s30, exec_lo
label6:
  s_cmp_lg_u32 s30, 0
  s_cbranch_scc1 label6
label8:
  v_add_nc_u32_dpp v3, v2, v3 row_mirror row_mask:0xf bank_mask:0xf bound_ctrl:1
label9:
  s_mov_b32 exec_lo, s40
  v_mov_b32 v14, v1
  buffer_store_dwordx4 v[2:5], v14, s[0:3], 0 offen
