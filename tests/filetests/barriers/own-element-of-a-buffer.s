; A thread that updates its own element waits for nobody.
; mode: lane
; has: no barrier, no subgroup
; result: 2 * i

    v_lshlrev_b32 v1, 2, v0
    buffer_load_dword v2, v1, s[0:3], 0 offen
    s_waitcnt vmcnt(0)
    v_add_nc_u32 v2, v2, v0
    buffer_store_dword v2, v1, s[0:3], 0 offen
    s_endpgm

; assembled: 5ac9c65c 82000234001030e001020080703f8cbf0201044a001070e001020080000081bf
