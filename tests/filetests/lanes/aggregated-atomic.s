; The first active lane adds the number of active lanes, which is each of them adding 1.
; mode: lane
; has: no subgroup, 1 atomic
; result: i === 5 ? 5 + 43 : i

    v_cmpx_lt_u32 20, v0
    s_cbranch_execz done
    s_mov_b64 s[10:11], exec
    v_mbcnt_lo_u32_b32 v1, s10, 0
    v_mbcnt_hi_u32_b32 v1, s11, v1
    v_cmp_eq_u32 vcc, 0, v1
    s_and_saveexec_b64 s[12:13], vcc
    s_cbranch_execz done
    s_bcnt1_i32_b64 s14, s[10:11]
    v_mov_b32 v2, s14
    buffer_atomic_add v2, off, s[0:3], 0 offset:20
done:
    s_endpgm

; assembled: b42a9b71 9400a27d0c0088bf7e048abe010065d70a000100010066d70b0202008002847d6a248cbe040088bf0a108ebe0e02047e1400c8e000020080000081bf
