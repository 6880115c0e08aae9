; A buffer's descriptor is used as an image. The error names its chain.
; given: userData: [0x20000, 0], memory: { 0x20020: [...buffer(DATA, 4), 0, 0, 0, 0] }
; refused: input [s4 + 0x20] is used as an image

    v_lshlrev_b32 v1, 2, v0
    s_load_dwordx8 s[8:15], s[4:5], 0x20
    s_waitcnt lgkmcnt(0)
    image_load v2, v[0:1], s[8:15] dmask:1 dim:SQ_RSRC_IMG_2D unorm
    s_waitcnt vmcnt(0)
    buffer_store_dword v2, v1, s[0:3], 0 offen
    s_endpgm

; assembled: 95f1b1c0 8200023402020cf4200000fa7fc08cbf081100f000020200703f8cbf001070e001020080000081bf
