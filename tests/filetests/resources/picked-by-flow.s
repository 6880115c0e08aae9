; A loop reads through one descriptor and then through another. Both are bound, and no raw pointer is needed.
; given: userData: [0x20000, 0, 3], memory: { 0x20000: [...buffer(0x30000, 4), ...buffer(0x40000, 4)], 0x30000: [7], 0x40000: [100] }
; binds: ssbo s0, ssbo [s4] readonly, ssbo [s4 + 0x10] readonly
; pointers: no
; result: i + 207

    v_lshlrev_b32 v1, 2, v0
    v_mov_b32 v2, v0
    s_load_dwordx4 s[8:11], s[4:5], 0
top:
    s_waitcnt lgkmcnt(0)
    buffer_load_dword v3, off, s[8:11], 0
    s_waitcnt vmcnt(0)
    v_add_nc_u32 v2, v2, v3
    s_load_dwordx4 s[8:11], s[4:5], 16
    s_sub_u32 s6, s6, 1
    s_cmp_lg_u32 s6, 0
    s_cbranch_scc1 top
    buffer_store_dword v2, v1, s[0:3], 0 offen
    s_endpgm

; assembled: 697ad602 820002340003047e020208f4000000fa7fc08cbf000030e000030280703f8cbf0207044a020208f4100000fa06818680068007bff6ff85bf001070e001020080000081bf
