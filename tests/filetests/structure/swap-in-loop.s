; Two registers trade places in each turn. Their phis must be copied at once, and not one after the other.
; given: userData: [4]
; guards: 0
; has: 1 loop
; result: 4 * i - i
; same under: goto, dispatch

    v_lshlrev_b32 v1, 2, v0
    v_mov_b32 v3, v0
    v_mov_b32 v4, v1
top:
    v_swap_b32 v3, v4
    s_sub_u32 s4, s4, 1
    s_cmp_lg_u32 s4, 0
    s_cbranch_scc1 top
    v_sub_nc_u32 v2, v4, v3
    buffer_store_dword v2, v1, s[0:3], 0 offen
    s_endpgm

; assembled: 50df39db 820002340003067e0103087e04cb067e04818480048007bffcff85bf0407044c001070e001020080000081bf
