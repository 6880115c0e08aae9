// {"guest":"wave64","threads":72,"data":3037}
  v_add_nc_u32 v4, 12, v0
  v_and_b32 v6, 3, v0
  v_cmp_eq_u32 vcc, 0, v6
  s_mov_b64 s[20:21], vcc
  v_mov_b32 v14, v0
  s_and_saveexec_b64 s[44:45], s[20:21]
  v_xor_b32 v14, 1, v0
  v_lshlrev_b32 v14, 2, v14
  buffer_store_short v4, v14, s[4:7], 0 offen
  s_andn2_saveexec_b64 s[44:45], s[44:45]
  v_mov_b32 v7, 1
  v_lshlrev_b32 v14, 2, v14
  v_mov_b32 v16, v7
  buffer_atomic_xor v16, v14, s[4:7], 0 offen
  s_barrier
