; The partner comes from a user register, so the accesses cannot be shown apart.
; given: threads: 128, userData: [252]
; order: shared-store, barrier, shared-load
; result: i ^ 63

    v_lshlrev_b32 v1, 2, v0
    ds_write_b32 v1, v0
    v_xor_b32 v3, s4, v1
    ds_read_b32 v2, v3
    s_waitcnt lgkmcnt(0)
    buffer_store_dword v2, v1, s[0:3], 0 offen
    s_endpgm

; assembled: 3e6d2d4d 82000234000034d8010000000402063a0000d8d8030000027fc08cbf001070e001020080000081bf
