; Two loops stay two, one inside the other.
; given: userData: [3, 5]
; guards: 0
; has: 2 loop, 1 loop in loop, no store in loop
; result: 15 * i
; same under: goto, dispatch

    v_lshlrev_b32 v1, 2, v0
    v_mov_b32 v2, 0
outer:
    s_mov_b32 s6, s5
inner:
    v_add_nc_u32 v2, v2, v0
    s_sub_u32 s6, s6, 1
    s_cmp_lg_u32 s6, 0
    s_cbranch_scc1 inner
    s_sub_u32 s4, s4, 1
    s_cmp_lg_u32 s4, 0
    s_cbranch_scc1 outer
    buffer_store_dword v2, v1, s[0:3], 0 offen
    s_endpgm

; assembled: e031196b 820002348002047e050386be0201044a06818680068007bffcff85bf04818480048007bff8ff85bf001070e001020080000081bf
