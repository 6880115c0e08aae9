; A jump out of two loops takes one guard, and the value that it carries is that of the turn that left.
; The barrier keeps the end out of the loops.
; given: threads: 128, userData: [4, 3, 8]
; guards: 1
; has: 2 loop, 1 loop in loop, 1 store, no barrier in loop
; result: 8 * i + 2000
; same under: goto, dispatch

    v_lshlrev_b32 v1, 2, v0
    v_mov_b32 v2, 0
outer:
    s_mov_b32 s7, s5
inner:
    v_add_nc_u32 v2, v2, v0
    s_sub_u32 s6, s6, 1
    s_cmp_eq_u32 s6, 0
    s_cbranch_scc1 done
    s_sub_u32 s7, s7, 1
    s_cmp_lg_u32 s7, 0
    s_cbranch_scc1 inner
    v_add_nc_u32 v2, 1000, v2
    s_sub_u32 s4, s4, 1
    s_cmp_lg_u32 s4, 0
    s_cbranch_scc1 outer
done:
    s_barrier
    buffer_store_dword v2, v1, s[0:3], 0 offen
    s_endpgm

; assembled: 34bd2c78 820002348002047e050387be0201044a06818680068006bf080085bf07818780078007bff9ff85bfff04044ae803000004818480048007bff3ff85bf00008abf001070e001020080000081bf
