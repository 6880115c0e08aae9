; Additions whose results nobody reads leave the same sum in any order.
; given: threads: 128
; mode: lane
; order: shared-store, barrier, shared-atomic, shared-atomic, barrier, shared-load
; result: 5 * 127 * 128 / 2

    v_lshlrev_b32 v1, 2, v0
    v_mov_b32 v3, 0
    ds_write_b32 v1, v3
    s_waitcnt lgkmcnt(0)
    s_barrier
    ds_add_u32 v3, v0
    ds_add_u32 v3, v1
    s_waitcnt lgkmcnt(0)
    s_barrier
    ds_read_b32 v2, v3
    s_waitcnt lgkmcnt(0)
    buffer_store_dword v2, v1, s[0:3], 0 offen
    s_endpgm

; assembled: 710c6655 820002348002067e000034d8010300007fc08cbf00008abf000000d803000000000000d8030100007fc08cbf00008abf0000d8d8030000027fc08cbf001070e001020080000081bf
