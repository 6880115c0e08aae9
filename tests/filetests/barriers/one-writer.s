; One lane writes and all read. The barrier must stand where all of them pass.
; has: 1 barrier, no barrier in if, 1 shared-store in if
; result: 41

    v_lshlrev_b32 v1, 2, v0
    v_cmp_eq_u32 vcc, 41, v0
    s_and_saveexec_b64 s[10:11], vcc
    v_mov_b32 v3, 0
    ds_write_b32 v3, v0
    s_mov_b64 exec, s[10:11]
    v_mov_b32 v3, 0
    ds_read_b32 v2, v3
    s_waitcnt lgkmcnt(0)
    buffer_store_dword v2, v1, s[0:3], 0 offen
    s_endpgm

; assembled: ee1fad11 82000234a900847d6a248abe8002067e000034d8030000000a04febe8002067e0000d8d8030000027fc08cbf001070e001020080000081bf
