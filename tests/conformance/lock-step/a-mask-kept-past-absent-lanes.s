// {"guest":"wave64","threads":96,"data":1750}
  v_lshlrev_b32 v1, 5, v0
  v_add_nc_u32 v2, 54, v0
  v_add_nc_u32 v4, 34, v0
  v_add_nc_u32 v5, 52, v0
  v_bfe_u32 v6, v2, 8, 8
  v_cmp_gt_u32 vcc, 250, v6
  s_mov_b64 s[20:21], vcc
  v_add_nc_u32_dpp v3, v2, v3 quad_perm:[1,3,3,2] row_mask:0xf bank_mask:0xf bound_ctrl:1 fi:1
  v_mov_b32 v8, v6
  s_not_b64 exec, exec
  v_mov_b32 v8, 0
  s_not_b64 exec, exec
  v_mov_b32 v9, v8
  v_mov_b32 v7, v9
  v_xor_b32 v5, v7, v5
  v_cndmask_b32 v3, v3, v4, s[20:21]
  v_mov_b32 v14, v1
  buffer_store_dwordx4 v[2:5], v14, s[0:3], 0 offen
