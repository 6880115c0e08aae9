; A scalar that is set in an arm tells the lanes outside it that some lane went in. Only the first wave has one.
; given: state: { waveSize: 32 }
; mode: subgroup
; has: some subgroup
; result: i < 32 ? 2 : 1

    v_lshlrev_b32 v1, 2, v0
    buffer_load_dword v2, v1, s[0:3], 0 offen
    s_waitcnt vmcnt(0)
    s_mov_b32 s12, 1
    v_cmp_eq_u32 vcc_lo, 9, v2
    s_and_saveexec_b32 s10, vcc_lo
    s_cbranch_execz done
    s_mov_b32 s12, 2
done:
    s_mov_b32 exec_lo, s10
    v_mov_b32 v2, s12
    buffer_store_dword v2, v1, s[0:3], 0 offen
    s_endpgm

; assembled: 8615cbe5 82000234001030e001020080703f8cbf81038cbe8904847d6a3c8abe010088bf82038cbe0a03febe0c02047e001070e001020080000081bf
