; An address that comes from no descriptor and no user register is a raw pointer.
; given: memory: { 0x20000: [9, 8, 7, 6] }
; pointers: yes
; result: 9 - (i & 3)

    v_lshlrev_b32 v1, 2, v0
    v_and_b32 v4, 12, v1
    v_or_b32 v4, 0x20000, v4
    v_mov_b32 v5, 0
    global_load_dword v2, v[4:5], off
    s_waitcnt vmcnt(0)
    buffer_store_dword v2, v1, s[0:3], 0 offen
    s_endpgm

; assembled: 95bcd2ed 820002348c020836ff0808380000020080020a7e008030dc04007d02703f8cbf001070e001020080000081bf
