; The whole wave takes a branch on VCC, and EXEC is full behind it: lanes whose own bit is clear store too.
; given: threads: 128
; has: some subgroup
; result: i < 64 ? 7 : i

    v_lshlrev_b32 v1, 2, v0
    buffer_load_dword v2, v1, s[0:3], 0 offen
    s_waitcnt vmcnt(0)
    v_cmp_eq_u32 vcc, 9, v2
    s_cbranch_vccz done
    v_mov_b32 v2, 7
    buffer_store_dword v2, v1, s[0:3], 0 offen
done:
    s_endpgm

; assembled: 807e6c1d 82000234001030e001020080703f8cbf8904847d030086bf8702047e001070e001020080000081bf
