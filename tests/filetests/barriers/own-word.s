; A lane that keeps to its own word needs no barrier.
; mode: lane
; has: no barrier, no subgroup
; result: 2 * i

    v_lshlrev_b32 v1, 2, v0
    ds_write_b32 v1, v0
    ds_add_u32 v1, v0
    ds_read_b32 v2, v1
    s_waitcnt lgkmcnt(0)
    buffer_store_dword v2, v1, s[0:3], 0 offen
    s_endpgm

; assembled: 901e02cd 82000234000034d801000000000000d8010000000000d8d8010000027fc08cbf001070e001020080000081bf
