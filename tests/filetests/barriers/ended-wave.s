; The barrier ignores a wave that has ended. On the host its threads must come to the barrier too.
; given: threads: 192
; has: 1 barrier, no barrier in if, no loop
; result: i < 128 ? 127 - i : i

    v_lshlrev_b32 v1, 2, v0
    v_cmpx_gt_u32 128, v0
    s_cbranch_execz done
    ds_write_b32 v1, v0
    s_waitcnt lgkmcnt(0)
    s_barrier
    v_xor_b32 v3, 508, v1
    ds_read_b32 v2, v3
    s_waitcnt lgkmcnt(0)
    buffer_store_dword v2, v1, s[0:3], 0 offen
done:
    s_endpgm

; assembled: cec62354 82000234ff00a87d800000000b0088bf000034d8010000007fc08cbf00008abfff02063afc0100000000d8d8030000027fc08cbf001070e001020080000081bf
