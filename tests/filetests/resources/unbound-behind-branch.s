; The draw branches round a descriptor that is no image's. The output needs none, until the flag changes.
; given: userData: [0x20000, 0, 0], memory: { 0x20000: [...buffer(DATA, 4), 0, 0, 0, 0] }
; binds: ssbo s0
; stale with: userData: [0x20000, 0, 1]
; result: 7

    v_lshlrev_b32 v1, 2, v0
    v_mov_b32 v2, 7
    s_cmp_eq_u32 s6, 0
    s_cbranch_scc1 done
    s_load_dwordx8 s[8:15], s[4:5], 0
    s_waitcnt lgkmcnt(0)
    image_load v2, v[0:1], s[8:15] dmask:1 dim:SQ_RSRC_IMG_2D unorm
    s_waitcnt vmcnt(0)
done:
    buffer_store_dword v2, v1, s[0:3], 0 offen
    s_endpgm

; assembled: 2ff1fa8e 820002348702047e068006bf060085bf02020cf4000000fa7fc08cbf081100f000020200703f8cbf001070e001020080000081bf
