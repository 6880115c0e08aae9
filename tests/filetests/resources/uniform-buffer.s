; A buffer that only scalar loads read, at fixed offsets, is a uniform buffer.
; given: userData: buffer(0x20000, 16), memory: { 0x20000: [9, 8, 7, 6] }
; binds: ssbo s0, ubo s4
; result: i + 7

    v_lshlrev_b32 v1, 2, v0
    s_buffer_load_dword s8, s[4:7], 8
    s_waitcnt lgkmcnt(0)
    v_add_nc_u32 v2, s8, v0
    buffer_store_dword v2, v1, s[0:3], 0 offen
    s_endpgm

; assembled: 64ce77a1 82000234020220f4080000fa7fc08cbf0800044a001070e001020080000081bf
