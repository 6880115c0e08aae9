; After a loop, a scalar counter holds the turns of the wave's slowest lane.
; has: some subgroup
; result: 8

    v_lshlrev_b32 v1, 2, v0
    buffer_load_dword v2, v1, s[0:3], 0 offen
    s_waitcnt vmcnt(0)
    v_lshrrev_b32 v3, 3, v2
    s_mov_b64 s[10:11], exec
    s_mov_b32 s12, 0
top:
    s_add_u32 s12, s12, 1
    v_cmpx_le_u32 s12, v3
    s_cbranch_execnz top
    s_mov_b64 exec, s[10:11]
    v_mov_b32 v2, s12
    buffer_store_dword v2, v1, s[0:3], 0 offen
    s_endpgm

; assembled: a58afc6b 82000234001030e001020080703f8cbf8304062c7e048abe80038cbe0c810c800c06a67dfdff89bf0a04febe0c02047e001070e001020080000081bf
