; A write to one array and a read of another do not meet, whichever lanes make them.
; given: threads: 128
; mode: lane
; has: 1 barrier
; result: 127 - i

    v_lshlrev_b32 v1, 2, v0
    ds_write_b32 v1, v0
    s_waitcnt lgkmcnt(0)
    s_barrier
    ds_write_b32 v1, v1 offset:512
    v_xor_b32 v3, 508, v1
    ds_read_b32 v2, v3
    s_waitcnt lgkmcnt(0)
    buffer_store_dword v2, v1, s[0:3], 0 offen
    s_endpgm

; assembled: 1fad9d65 82000234000034d8010000007fc08cbf00008abf000234d801010000ff02063afc0100000000d8d8030000027fc08cbf001070e001020080000081bf
