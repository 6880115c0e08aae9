; A loop takes in short paths to its exits, but never one with a barrier.
; given: threads: 128, userData: [5, 2]
; has: 1 loop, 1 barrier, no barrier in loop
; result: (127 - i) + 2

    v_lshlrev_b32 v1, 2, v0
    v_mov_b32 v2, v0
top:
    v_add_nc_u32 v2, 1, v2
    s_sub_u32 s5, s5, 1
    s_cmp_eq_u32 s5, 0
    s_cbranch_scc1 found
    s_sub_u32 s4, s4, 1
    s_cmp_lg_u32 s4, 0
    s_cbranch_scc1 top
    s_branch done
found:
    ds_write_b32 v1, v2
    s_waitcnt lgkmcnt(0)
    s_barrier
    v_xor_b32 v3, 508, v1
    ds_read_b32 v2, v3
    s_waitcnt lgkmcnt(0)
done:
    buffer_store_dword v2, v1, s[0:3], 0 offen
    s_endpgm

; assembled: ca5d4ede 820002340003047e8104044a05818580058006bf040085bf04818480048007bff9ff85bf090082bf000034d8010200007fc08cbf00008abfff02063afc0100000000d8d8030000027fc08cbf001070e001020080000081bf
