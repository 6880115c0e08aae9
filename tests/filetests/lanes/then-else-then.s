; The even lanes read what the odd ones wrote between the even lanes' two arms.
; result: i & 1 ? i : i + 1

    v_lshlrev_b32 v1, 2, v0
    buffer_load_dword v2, v1, s[0:3], 0 offen
    s_waitcnt vmcnt(0)
    v_and_b32 v3, 1, v2
    v_cmp_eq_u32 vcc, 0, v3
    s_and_saveexec_b64 s[10:11], vcc
    ds_write_b32 v1, v3 offset:4
    s_andn2_b64 exec, s[10:11], vcc
    ds_write_b32 v1, v2
    s_and_b64 exec, s[10:11], vcc
    ds_read_b32 v2, v1 offset:4
    s_waitcnt lgkmcnt(0)
    s_mov_b64 exec, s[10:11]
    buffer_store_dword v2, v1, s[0:3], 0 offen
    s_endpgm

; assembled: f11b2ca2 82000234001030e001020080703f8cbf810406368006847d6a248abe040034d8010300000a6afe8a000034d8010200000a6afe870400d8d8010000027fc08cbf0a04febe001070e001020080000081bf
