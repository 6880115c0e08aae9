; Two waves wait at different instructions, and the hardware pairs them.
; given: threads: 128
; result: i < 64 ? i + 64 : 4 * (i - 64)

    v_lshlrev_b32 v1, 2, v0
    v_xor_b32 v3, 256, v1
    v_readfirstlane_b32 s10, v0
    s_cmp_eq_u32 s10, 0
    s_cbranch_scc0 second
    ds_write_b32 v1, v1
    s_waitcnt lgkmcnt(0)
    s_barrier
    ds_read_b32 v2, v3
    s_waitcnt lgkmcnt(0)
    buffer_store_dword v2, v1, s[0:3], 0 offen
    s_endpgm
second:
    ds_write_b32 v1, v0
    s_waitcnt lgkmcnt(0)
    s_barrier
    ds_read_b32 v2, v3
    s_waitcnt lgkmcnt(0)
    buffer_store_dword v2, v1, s[0:3], 0 offen
    s_endpgm

; assembled: 3971516f 82000234ff02063a000100000005147e0a8006bf0a0084bf000034d8010100007fc08cbf00008abf0000d8d8030000027fc08cbf001070e001020080000081bf000034d8010000007fc08cbf00008abf0000d8d8030000027fc08cbf001070e001020080000081bf
