; Compilers drop the branch round a short arm. The mask alone still guards the store.
; mode: lane
; has: no subgroup, 1 if, 1 store
; result: i < 20 ? 7 : i

    v_lshlrev_b32 v1, 2, v0
    buffer_load_dword v2, v1, s[0:3], 0 offen
    s_waitcnt vmcnt(0)
    v_cmp_gt_u32 vcc, 20, v2
    s_and_saveexec_b64 s[10:11], vcc
    v_mov_b32 v2, 7
    buffer_store_dword v2, v1, s[0:3], 0 offen
    s_endpgm

; assembled: 1cc5fe17 82000234001030e001020080703f8cbf9404887d6a248abe8702047e001070e001020080000081bf
