; Replaces each number of a buffer with the steps that its Collatz sequence takes to reach 1.
; The loop and the if/else are made of EXEC masks, as a compiler for RDNA2 makes them.
; s[0:3] describes the buffer, s4 is the workgroup, and v0 is the thread within it.
    v_lshl_add_u32 v0, s4, 6, v0
    v_lshlrev_b32 v0, 2, v0
    buffer_load_dword v1, v0, s[0:3], 0 offen
    v_mov_b32 v2, 0
    s_mov_b64 s[6:7], exec
    s_waitcnt vmcnt(0)
loop:
    v_cmpx_lt_u32 1, v1
    s_cbranch_execz done
    v_and_b32 v3, 1, v1
    v_cmp_eq_u32 vcc, 1, v3
    s_and_saveexec_b64 s[8:9], vcc
    v_mul_lo_u32 v1, v1, 3
    v_add_nc_u32 v1, 1, v1
    s_andn2_b64 exec, s[8:9], exec
    v_lshrrev_b32 v1, 1, v1
    s_mov_b64 exec, s[8:9]
    v_add_nc_u32 v2, 1, v2
    s_branch loop
done:
    s_mov_b64 exec, s[6:7]
    buffer_store_dword v2, v0, s[0:3], 0 offen
    s_endpgm
