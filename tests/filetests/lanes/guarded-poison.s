; A scalar from an arm is copied to all lanes, but only those that were in the arm choose it, by another comparison.
; mode: lane
; result: (i & 3) > 1 ? 50 : i

    v_lshlrev_b32 v1, 2, v0
    buffer_load_dword v2, v1, s[0:3], 0 offen
    s_waitcnt vmcnt(0)
    v_and_b32 v3, 3, v2
    s_mov_b32 s12, 1
    s_mov_b64 s[10:11], exec
    v_cmpx_lt_u32 1, v3
    s_cbranch_execz skipped
    s_movk_i32 s12, 50
skipped:
    s_mov_b64 exec, s[10:11]
    v_mov_b32 v4, s12
    v_cmp_le_u32 vcc, 2, v3
    v_cndmask_b32 v2, v2, v4, vcc
    buffer_store_dword v2, v1, s[0:3], 0 offen
    s_endpgm

; assembled: 538b7a90 82000234001030e001020080703f8cbf8304063681038cbe7e048abe8106a27d010088bf32000cb00a04febe0c02087e8206867d02090402001070e001020080000081bf
