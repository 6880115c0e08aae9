; One restore ends two nested arms.
; mode: lane
; has: no subgroup, no loop, 2 store, 1 store in if
; result: i >= 40 ? i : i > 10 ? i + 1100 : i + 100

    v_lshlrev_b32 v1, 2, v0
    buffer_load_dword v2, v1, s[0:3], 0 offen
    s_waitcnt vmcnt(0)
    v_cmp_gt_u32 vcc, 40, v2
    s_and_saveexec_b64 s[10:11], vcc
    s_cbranch_execz done
    v_add_nc_u32 v2, 100, v2
    v_cmp_lt_u32 vcc, 110, v2
    s_and_b64 exec, exec, vcc
    s_cbranch_execz done
    v_add_nc_u32 v2, 1000, v2
    buffer_store_dword v2, v1, s[0:3], 0 offen offset:1024
done:
    s_mov_b64 exec, s[10:11]
    buffer_store_dword v2, v1, s[0:3], 0 offen
    s_endpgm

; assembled: b9969933 82000234001030e001020080703f8cbfa804887d6a248abe0a0088bfff04044a64000000ff04827d6e0000007e6afe87040088bfff04044ae8030000001470e0010200800a04febe001070e001020080000081bf
