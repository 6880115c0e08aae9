; Lanes leave a loop one by one through v_cmpx, each with the sum of its own last turn.
; given: state: { waveSize: 32 }
; mode: lane
; has: no subgroup, 1 loop, no store in loop
; result: i * (i + 1) / 2

    v_lshlrev_b32 v1, 2, v0
    buffer_load_dword v2, v1, s[0:3], 0 offen
    s_waitcnt vmcnt(0)
    v_mov_b32 v3, v2
    v_mov_b32 v2, 0
    s_mov_b32 s10, exec_lo
top:
    v_add_nc_u32 v2, v2, v3
    v_add_nc_u32 v3, -1, v3
    v_cmpx_lt_i32 0, v3
    s_cbranch_execnz top
    s_mov_b32 exec_lo, s10
    buffer_store_dword v2, v1, s[0:3], 0 offen
    s_endpgm

; assembled: 40d6e1be 82000234001030e001020080703f8cbf0203067e8002047e7e038abe0207044ac106064a8006227dfcff89bf0a03febe001070e001020080000081bf
