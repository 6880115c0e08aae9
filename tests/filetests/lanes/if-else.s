; The other half of the saved mask is the `else`, and each lane keeps what its own arm wrote.
; mode: lane
; has: no subgroup, no loop, 1 store, no store in if
; result: i < 20 ? i + 100 : 3 * i

    v_lshlrev_b32 v1, 2, v0
    buffer_load_dword v2, v1, s[0:3], 0 offen
    s_waitcnt vmcnt(0)
    v_cmp_gt_u32 vcc, 20, v2
    s_and_saveexec_b64 s[10:11], vcc
    s_cbranch_execz else
    v_add_nc_u32 v2, 100, v2
else:
    s_andn2_b64 exec, s[10:11], exec
    s_cbranch_execz done
    v_mul_lo_u32 v2, v2, 3
done:
    s_mov_b64 exec, s[10:11]
    buffer_store_dword v2, v1, s[0:3], 0 offen
    s_endpgm

; assembled: 60b5e70f 82000234001030e001020080703f8cbf9404887d6a248abe020088bfff04044a640000000a7efe8a020088bf020069d5020701000a04febe001070e001020080000081bf
