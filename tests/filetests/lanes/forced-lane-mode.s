; Per-thread code cannot be forced on a shader that crosses lanes.
; given: options: { waveMode: "lane" }
; refused: unsupported lane

    v_lshlrev_b32 v1, 2, v0
    buffer_load_dword v2, v1, s[0:3], 0 offen
    s_waitcnt vmcnt(0)
    v_readfirstlane_b32 s10, v2
    v_mov_b32 v2, s10
    buffer_store_dword v2, v1, s[0:3], 0 offen
    s_endpgm

; assembled: 2b3e02d1 82000234001030e001020080703f8cbf0205147e0a02047e001070e001020080000081bf
