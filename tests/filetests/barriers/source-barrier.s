; The source's barrier stays, where it was, and is the only one.
; given: threads: 128
; mode: lane
; has: no subgroup, no loop, no barrier in if
; order: shared-store, barrier, shared-load
; result: 127 - i

    v_lshlrev_b32 v1, 2, v0
    ds_write_b32 v1, v0
    s_waitcnt lgkmcnt(0)
    s_barrier
    v_xor_b32 v3, 508, v1
    ds_read_b32 v2, v3
    s_waitcnt lgkmcnt(0)
    buffer_store_dword v2, v1, s[0:3], 0 offen
    s_endpgm

; assembled: 0de9b30a 82000234000034d8010000007fc08cbf00008abfff02063afc0100000000d8d8030000027fc08cbf001070e001020080000081bf
