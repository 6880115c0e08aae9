// {"guest":"wave32","threads":24,"data":1034}
  v_lshlrev_b32 v1, 5, v0
  v_add_nc_u32 v2, 63, v0
  v_add_nc_u32 v3, 49, v0
  v_add_nc_u32 v4, 36, v0
  v_add_nc_u32 v5, 23, v0
  v_mul_lo_u32 v3, 3307000236, v3
  v_bfe_u32 v11, v3, 9, 2
  s_mov_b32 s44, exec_lo
label1:
  v_add_nc_u32 v11, -1, v11
  v_cmp_gt_i32 vcc_lo, 1, v11
  s_and_saveexec_b32 s46, vcc_lo
  s_or_b32 s20, vcc_lo, exec_lo
  s_andn2_b32 s46, s46, exec_lo
  s_cbranch_scc0 label0
  s_mov_b32 exec_lo, s46
  v_cmp_lt_u32 vcc_lo, s14, v0
  s_and_saveexec_b32 s46, vcc_lo
  s_cbranch_scc0 label0
  s_branch label1
label0:
  s_mov_b32 exec_lo, s44
  s_andn1_saveexec_b32 s40, s20
  v_mov_b32 v14, v1
  buffer_store_dwordx4 v[2:5], v14, s[0:3], 0 offen
