; Two descriptors overlap and one is written, so both are aliased.
; given: userData: buffer(DATA + 1024, 256)
; binds: ssbo s0 aliased, ssbo s4 readonly aliased
; result: i + 256

    v_lshlrev_b32 v1, 2, v0
    buffer_load_dword v2, v1, s[4:7], 0 offen
    s_waitcnt vmcnt(0)
    buffer_store_dword v2, v1, s[0:3], 0 offen
    s_endpgm

; assembled: 0cbb841f 82000234001030e001020180703f8cbf001070e001020080000081bf
