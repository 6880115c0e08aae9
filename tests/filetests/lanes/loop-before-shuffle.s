; A shuffle at the end leaves the loop before it to the threads. It stays within a quad, so the wave of 64 may be split.
; mode: subgroup
; has: 1 subgroup, no subgroup in loop, no select, 1 loop
; result: 3 * Math.max(i ^ 1, 1)

    v_lshlrev_b32 v1, 2, v0
    buffer_load_dword v2, v1, s[0:3], 0 offen
    s_waitcnt vmcnt(0)
    v_mov_b32 v3, 0
    s_mov_b64 s[10:11], exec
top:
    v_add_nc_u32 v3, 3, v3
    v_add_nc_u32 v2, -1, v2
    v_cmpx_lt_i32 0, v2
    s_cbranch_execnz top
    s_mov_b64 exec, s[10:11]
    v_mov_b32_dpp v2, v3 quad_perm:[1,0,3,2] row_mask:0xf bank_mask:0xf
    buffer_store_dword v2, v1, s[0:3], 0 offen
    s_endpgm

; assembled: 63d33e44 82000234001030e001020080703f8cbf8002067e7e048abe8306064ac104044a8004227dfcff89bf0a04febefa02047e03b100ff001070e001020080000081bf
