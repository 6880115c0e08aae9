// {"guest":"wave64","threads":64,"data":191}
  v_lshlrev_b32 v1, 5, v0
  v_add_nc_u32 v2, 1, v0
  v_add_nc_u32 v3, 62, v0
  v_add_nc_u32 v4, 62, v0
  v_add_nc_u32 v5, 14, v0
  s_add_u32 s18, s15, 18
  v_cmp_eq_u32 vcc, 33, v0
  s_and_saveexec_b64 s[40:41], vcc
  s_cbranch_execz label0
  v_writelane_b32 v4, s18, 0
label0:
  s_or_saveexec_b64 s[40:41], s[40:41]
  v_mov_b32 v14, v1
  buffer_store_dwordx4 v[2:5], v14, s[0:3], 0 offen
