; v_writelane ignores EXEC, so a lane outside the arm cannot skip it.
; result: i === 40 ? 7 : i

    v_lshlrev_b32 v1, 2, v0
    buffer_load_dword v2, v1, s[0:3], 0 offen
    s_waitcnt vmcnt(0)
    s_mov_b64 s[10:11], exec
    v_cmpx_gt_u32 20, v2
    s_cbranch_execz done
    v_writelane_b32 v2, 7, 40
done:
    s_mov_b64 exec, s[10:11]
    buffer_store_dword v2, v1, s[0:3], 0 offen
    s_endpgm

; assembled: 56f8736c 82000234001030e001020080703f8cbf7e048abe9404a87d020088bf020061d7875001000a04febe001070e001020080000081bf
