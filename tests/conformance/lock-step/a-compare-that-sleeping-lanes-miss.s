// {"guest":"wave64","threads":64,"data":5212}
  v_lshlrev_b32 v1, 5, v0
  v_add_nc_u32 v2, 28, v0
  v_add_nc_u32 v3, 14, v0
  v_add_nc_u32 v4, 16, v0
  v_add_nc_u32 v5, 11, v0
  v_and_b32 v6, 1, v0
  v_cmp_eq_u32 vcc, 0, v6
  s_and_saveexec_b64 s[40:41], vcc
  s_xor_b64 s[40:41], exec, s[40:41]
  v_bfe_u32 v6, v2, 12, 8
  v_cmp_gt_u32 vcc, 128, v6
  s_and_saveexec_b64 s[44:45], vcc
  s_cselect_b32 s16, 7, 20
  v_mov_b32 v7, s16
  v_readfirstlane_b32 s18, v7
  s_andn2_b64 s[40:41], s[40:41], vcc
  s_mov_b64 exec, s[44:45]
  v_mad_u32_u24 v3, v4, s18, v3
  s_or_b64 exec, exec, s[40:41]
  v_mov_b32 v14, v1
  buffer_store_dwordx4 v[2:5], v14, s[0:3], 0 offen
