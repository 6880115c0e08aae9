; v_readfirstlane of a value that differs gives that of the lowest lane in EXEC.
; has: some subgroup
; result: i > 36 ? 37 : i

    v_lshlrev_b32 v1, 2, v0
    buffer_load_dword v2, v1, s[0:3], 0 offen
    s_waitcnt vmcnt(0)
    v_cmpx_lt_u32 36, v2
    v_readfirstlane_b32 s10, v2
    v_mov_b32 v2, s10
    buffer_store_dword v2, v1, s[0:3], 0 offen
    s_endpgm

; assembled: 0cf76641 82000234001030e001020080703f8cbfa404a27d0205147e0a02047e001070e001020080000081bf
