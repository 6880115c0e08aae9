; v_readlane ignores EXEC, and sees what a masked write has left alone.
; result: i < 20 ? 50 : i

    v_lshlrev_b32 v1, 2, v0
    buffer_load_dword v2, v1, s[0:3], 0 offen
    s_waitcnt vmcnt(0)
    v_cmpx_gt_u32 20, v2
    v_mov_b32 v2, 0
    v_readlane_b32 s10, v2, 50
    v_mov_b32 v2, s10
    buffer_store_dword v2, v1, s[0:3], 0 offen
    s_endpgm

; assembled: 55c94669 82000234001030e001020080703f8cbf9404a87d8002047e0a0060d7026501000a02047e001070e001020080000081bf
