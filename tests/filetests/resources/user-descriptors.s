; Descriptors in user registers are bindings. Their addresses and sizes are not built in, but their being apart is.
; given: userData: buffer(0x20000, 16), memory: { 0x20000: [9, 8, 7, 6] }
; binds: ssbo s0, ssbo s4 readonly
; pushes: nothing
; pointers: no
; has: 1 load, 1 store, no if, no select
; fits: userData: buffer(0x30000, 4096)
; stale with: userData: buffer(DATA + 16, 16)
; stale with: userData: buffer(0x20004, 16)
; result: i < 4 ? 9 - i : 0

    v_lshlrev_b32 v1, 2, v0
    buffer_load_dword v2, v1, s[4:7], 0 offen
    s_waitcnt vmcnt(0)
    buffer_store_dword v2, v1, s[0:3], 0 offen
    s_endpgm

; assembled: 0cbb841f 82000234001030e001020180703f8cbf001070e001020080000081bf
