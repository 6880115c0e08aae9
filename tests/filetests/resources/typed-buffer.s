; A typed buffer is converted in the shader, which is specialised on its format. 5 is 8_UINT, and 6 is 8_SINT.
; given: userData: buffer(0x20000, 4, { stride: 1, format: 5, rangeCheck: 1 }), memory: { 0x20000: [0x83828180] }
; binds: ssbo s0, ssbo s4 readonly
; specialized: format of s7
; stale with: userData: buffer(0x20000, 4, { stride: 1, format: 6, rangeCheck: 1 })
; result: i < 4 ? 0x80 + i : 0

    v_lshlrev_b32 v1, 2, v0
    buffer_load_format_x v2, v0, s[4:7], 0 idxen
    s_waitcnt vmcnt(0)
    buffer_store_dword v2, v1, s[0:3], 0 offen
    s_endpgm

; assembled: d5aacecb 82000234002000e000020180703f8cbf001070e001020080000081bf
