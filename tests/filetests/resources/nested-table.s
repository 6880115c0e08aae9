; A descriptor is traced through two tables and a spill, and the loads of it vanish.
; given: userData: [0x20000, 0], memory: { 0x20000: [0, 0, 0x30000, 0], 0x30010: buffer(0x40000, 8), 0x40000: [9, 8] }
; binds: ssbo s0, ssbo [[s4 + 0x8] + 0x10] readonly
; pointers: no
; has: 1 load, no subgroup
; result: i < 2 ? 9 - i : 0

    v_lshlrev_b32 v1, 2, v0
    s_load_dwordx2 s[6:7], s[4:5], 8
    s_waitcnt lgkmcnt(0)
    v_writelane_b32 v7, s6, 3
    s_mov_b32 s6, 0
    v_readlane_b32 s6, v7, 3
    s_load_dwordx4 s[8:11], s[6:7], 16
    s_waitcnt lgkmcnt(0)
    buffer_load_dword v2, v1, s[8:11], 0 offen
    s_waitcnt vmcnt(0)
    buffer_store_dword v2, v1, s[0:3], 0 offen
    s_endpgm

; assembled: 301228e8 82000234820104f4080000fa7fc08cbf070061d706060100800386be060060d707070100030208f4100000fa7fc08cbf001030e001020280703f8cbf001070e001020080000081bf
