; One lane adds a constant for the whole wave. That is no aggregate, and must not be done by every lane.
; result: i === 5 ? 5 + 7 : i

    v_cmpx_lt_u32 20, v0
    s_cbranch_execz done
    v_mbcnt_lo_u32_b32 v1, exec_lo, 0
    v_mbcnt_hi_u32_b32 v1, exec_hi, v1
    v_cmp_eq_u32 vcc, 0, v1
    s_and_saveexec_b64 s[12:13], vcc
    s_cbranch_execz done
    v_mov_b32 v2, 7
    buffer_atomic_add v2, off, s[0:3], 0 offset:20
done:
    s_endpgm

; assembled: 6de3b630 9400a27d0a0088bf010065d77e000100010066d77f0202008002847d6a248cbe030088bf8702047e1400c8e000020080000081bf
