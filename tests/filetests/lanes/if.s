; A saved mask and its skip branch are one thread's `if`.
; mode: lane
; has: no subgroup, no select, no loop, 1 if, 1 store
; result: i < 20 ? i + 100 : i

    v_lshlrev_b32 v1, 2, v0
    buffer_load_dword v2, v1, s[0:3], 0 offen
    s_waitcnt vmcnt(0)
    v_cmp_gt_u32 vcc, 20, v2
    s_and_saveexec_b64 s[10:11], vcc
    s_cbranch_execz done
    v_add_nc_u32 v2, 100, v2
    buffer_store_dword v2, v1, s[0:3], 0 offen
done:
    s_endpgm

; assembled: f5075daa 82000234001030e001020080703f8cbf9404887d6a248abe040088bfff04044a64000000001070e001020080000081bf
