; Scalar logic on masks is logic on each lane's own conditions.
; mode: lane
; has: no subgroup
; result: i < 40 && i >= 10 ? i : 17

    v_lshlrev_b32 v1, 2, v0
    buffer_load_dword v2, v1, s[0:3], 0 offen
    s_waitcnt vmcnt(0)
    v_cmp_gt_u32 s[10:11], 40, v2
    v_cmp_gt_u32 vcc, 10, v2
    s_andn2_b64 vcc, s[10:11], vcc
    v_cndmask_b32 v2, 17, v2, vcc
    buffer_store_dword v2, v1, s[0:3], 0 offen
    s_endpgm

; assembled: 2e7e5720 82000234001030e001020080703f8cbf0a00c4d4a80402008a04887d0a6aea8a91040402001070e001020080000081bf
