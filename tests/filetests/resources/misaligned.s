; The host cannot bind this address, so the shader adds the remainder. The range still ends where the guest's does.
; given: userData: buffer(0x20004, 8), memory: { 0x20000: [9, 8, 7, 6] }
; binds: ssbo s0, ssbo s4 readonly
; fits: userData: buffer(0x20008, 8)
; result: i < 2 ? 8 - i : 0

    v_lshlrev_b32 v1, 2, v0
    buffer_load_dword v2, v1, s[4:7], 0 offen
    s_waitcnt vmcnt(0)
    buffer_store_dword v2, v1, s[0:3], 0 offen
    s_endpgm

; assembled: 0cbb841f 82000234001030e001020180703f8cbf001070e001020080000081bf
