; A waterfall loop gives each lane a turn with its own value in a scalar register, so no loop is left.
; mode: lane
; has: no subgroup, no loop
; result: 10 * (i & 3)

    v_lshlrev_b32 v1, 2, v0
    buffer_load_dword v2, v1, s[0:3], 0 offen
    s_waitcnt vmcnt(0)
    v_and_b32 v3, 3, v2
    s_mov_b64 s[10:11], exec
top:
    v_readfirstlane_b32 s14, v3
    v_cmp_eq_u32 vcc, s14, v3
    s_and_saveexec_b64 s[12:13], vcc
    s_mul_i32 s14, s14, 10
    v_mov_b32 v2, s14
    s_xor_b64 exec, exec, s[12:13]
    s_cbranch_execnz top
    s_mov_b64 exec, s[10:11]
    buffer_store_dword v2, v1, s[0:3], 0 offen
    s_endpgm

; assembled: fc25563f 82000234001030e001020080703f8cbf830406367e048abe03051c7e0e06847d6a248cbe0e8a0e930e02047e7e0cfe89f9ff89bf0a04febe001070e001020080000081bf
