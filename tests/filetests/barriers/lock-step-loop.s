; Each turn of a butterfly sum reads what the turn's write left, and the next turn overwrites it.
; has: 1 loop, 2 barrier in loop
; result: 63 * 64 / 2

    v_lshlrev_b32 v1, 2, v0
    v_mov_b32 v2, v0
    s_mov_b32 s10, 128
top:
    ds_write_b32 v1, v2
    v_xor_b32 v3, s10, v1
    ds_read_b32 v4, v3
    s_waitcnt lgkmcnt(0)
    v_add_nc_u32 v2, v2, v4
    s_lshr_b32 s10, s10, 1
    s_cmp_ge_u32 s10, 4
    s_cbranch_scc1 top
    buffer_store_dword v2, v1, s[0:3], 0 offen
    s_endpgm

; assembled: 60c58b7c 820002340003047eff038abe80000000000034d8010200000a02063a0000d8d8030000047fc08cbf0209044a0a810a900a8409bff6ff85bf001070e001020080000081bf
