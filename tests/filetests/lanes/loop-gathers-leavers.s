; LLVM's loop gathers the lanes that have left in a mask. A lane copies the scalar counter only while it is awake.
; mode: lane
; has: no subgroup, 1 loop, no store in loop
; result: (i >> 3) + 1

    v_lshlrev_b32 v1, 2, v0
    buffer_load_dword v2, v1, s[0:3], 0 offen
    s_waitcnt vmcnt(0)
    v_lshrrev_b32 v3, 3, v2
    s_mov_b64 s[10:11], 0
    s_mov_b32 s12, 0
top:
    s_add_u32 s12, s12, 1
    v_mov_b32 v2, s12
    v_cmp_gt_u32 vcc, s12, v3
    s_or_b64 s[10:11], vcc, s[10:11]
    s_andn2_b64 exec, exec, s[10:11]
    s_cbranch_execnz top
    s_or_b64 exec, exec, s[10:11]
    buffer_store_dword v2, v1, s[0:3], 0 offen
    s_endpgm

; assembled: 5a9a80b0 82000234001030e001020080703f8cbf8304062c80048abe80038cbe0c810c800c02047e0c06887d6a0a8a887e0afe8afaff89bf7e0afe88001070e001020080000081bf
