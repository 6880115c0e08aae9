// {"guest":"wave32","threads":32,"data":1390}
  v_lshlrev_b32 v1, 5, v0
  v_add_nc_u32 v2, 5, v0
  v_add_nc_u32 v3, 27, v0
  v_add_nc_u32 v4, 53, v0
  v_add_nc_u32 v5, 47, v0
  v_mul_lo_u32 v3, 3296372948, v3
  v_bfe_u32 v10, v3, 9, 2
  s_mov_b32 s40, exec_lo
label1:
  v_add_nc_u32 v10, -1, v10
  v_cmp_gt_i32 vcc_lo, 1, v10
  s_and_saveexec_b32 s42, vcc_lo
  s_andn2_b32 s42, s42, exec_lo
  s_cbranch_scc0 label0
  s_mov_b32 exec_lo, s42
  v_bfe_u32 v11, v2, 9, 2
  s_mov_b32 s44, 0
label2:
  v_mov_b32 v14, v0
  v_lshlrev_b32 v14, 2, v14
  buffer_store_dword v5, v14, s[8:11], 0 offen offset:128
  v_cmp_gt_i32 vcc_lo, 1, v11
  s_or_b32 s44, vcc_lo, s44
  s_andn2_b32 exec_lo, exec_lo, s44
  s_cbranch_execnz label2
  s_or_b32 exec_lo, exec_lo, s44
  buffer_store_dword v4, v14, s[8:11], 0 offen
  s_branch label1
label0:
  s_mov_b32 exec_lo, s40
  v_mov_b32 v14, 6
  v_and_b32 v6, -8, v0
  v_or_b32 v14, v6, v14
  v_lshlrev_b32 v14, 2, v14
  buffer_load_dword v16, v14, s[8:11], 0 offen glc dlc
  v_add_nc_u32 v4, v16, v4
  v_mov_b32 v14, v1
  buffer_store_dwordx4 v[2:5], v14, s[0:3], 0 offen
