; Lane i leaves in turn i & 3, and posts a word as it goes. Until then it adds up the word of the lane below.
; result: (i & 3) === 0 ? 0 : 5

    v_lshlrev_b32 v1, 2, v0
    buffer_load_dword v2, v1, s[0:3], 0 offen
    s_waitcnt vmcnt(0)
    v_mov_b32 v3, 0
    ds_write_b32 v1, v3 offset:4
    v_and_b32 v4, 3, v2
    v_mov_b32 v2, 0
    v_mov_b32 v5, 5
    s_mov_b64 s[10:11], exec
top:
    v_cmp_eq_u32 vcc, 0, v4
    s_and_saveexec_b64 s[12:13], vcc
    ds_write_b32 v1, v5 offset:4
    s_andn2_b64 exec, s[12:13], exec
    s_cbranch_execz done
    ds_read_b32 v3, v1
    s_waitcnt lgkmcnt(0)
    v_add_nc_u32 v2, v2, v3
    v_add_nc_u32 v4, -1, v4
    s_branch top
done:
    s_mov_b64 exec, s[10:11]
    buffer_store_dword v2, v1, s[0:3], 0 offen
    s_endpgm

; assembled: 55ea3b64 82000234001030e001020080703f8cbf8002067e040034d801030000830408368002047e85020a7e7e048abe8008847d6a248cbe040034d8010500000c7efe8a060088bf0000d8d8010000037fc08cbf0207044ac108084af4ff82bf0a04febe001070e001020080000081bf
