; A count of a mask's bits crosses lanes. The default host's 32 lanes are too few for this wave.
; mode: emulated
; has: some subgroup
; result: 40

    v_lshlrev_b32 v1, 2, v0
    buffer_load_dword v2, v1, s[0:3], 0 offen
    s_waitcnt vmcnt(0)
    v_cmp_gt_u32 vcc, 40, v2
    s_bcnt1_i32_b64 s10, vcc
    v_mov_b32 v2, s10
    buffer_store_dword v2, v1, s[0:3], 0 offen
    s_endpgm

; assembled: 5644d0cc 82000234001030e001020080703f8cbfa804887d6a108abe0a02047e001070e001020080000081bf
