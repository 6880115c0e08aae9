; Barriers in a loop that a user register bounds are uniform as they are: no vote, and no rounds.
; given: threads: 128, userData: [3]
; mode: lane
; has: 1 loop, 2 barrier, 2 barrier in loop, 1 shared-store, 1 shared-load, no switch, no subgroup
; result: (i ^ 64) + 3

    v_lshlrev_b32 v1, 2, v0
    v_mov_b32 v2, v0
    v_xor_b32 v3, 256, v1
top:
    ds_write_b32 v1, v2
    s_waitcnt lgkmcnt(0)
    s_barrier
    ds_read_b32 v2, v3
    s_waitcnt lgkmcnt(0)
    s_barrier
    v_add_nc_u32 v2, 1, v2
    s_sub_u32 s4, s4, 1
    s_cmp_lg_u32 s4, 0
    s_cbranch_scc1 top
    buffer_store_dword v2, v1, s[0:3], 0 offen
    s_endpgm

; assembled: 8b344af2 820002340003047eff02063a00010000000034d8010200007fc08cbf00008abf0000d8d8030000027fc08cbf00008abf8104044a04818480048007bff4ff85bf001070e001020080000081bf
