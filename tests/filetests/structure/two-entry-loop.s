; A cycle with two entries becomes one loop, and neither half is copied.
; given: userData: [1, 3]
; guards: 2
; has: 1 loop, 2 store in loop
; result: 8 * i + 6
; same under: goto, dispatch

    v_lshlrev_b32 v1, 2, v0
    v_mov_b32 v2, v0
    s_cmp_eq_u32 s4, 1
    s_cbranch_scc1 double
add:
    v_add_nc_u32 v2, 1, v2
    buffer_store_dword v2, v1, s[0:3], 0 offen
double:
    v_lshlrev_b32 v2, 1, v2
    buffer_store_dword v2, v1, s[0:3], 0 offen
    s_sub_u32 s5, s5, 1
    s_cmp_lg_u32 s5, 0
    s_cbranch_scc1 add
    s_endpgm

; assembled: 97ca0da7 820002340003047e048106bf030085bf8104044a001070e00102008081040434001070e00102008005818580058007bff7ff85bf000081bf
