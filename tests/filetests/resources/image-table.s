; Each lane indexes a table of images in a waterfall loop. That is an array of descriptors, and no loop.
; given: userData: [0x20000, 0], memory: { 0x20000: [...image(0x30000, "R32_UINT"), ...image(0x30100, "R32_UINT")], 0x30000: Array.from({ length: 128 }, (_, n) => 1000 + n) }
; binds: ssbo s0, utexture2D table at s4 + 0 by 32
; has: no loop, no subgroup
; result: 1000 + 64 * (i & 1) + i

    v_lshlrev_b32 v1, 2, v0
    v_and_b32 v3, 1, v0
    v_mov_b32 v4, v0
    v_mov_b32 v5, 0
    s_mov_b64 s[16:17], exec
top:
    v_readfirstlane_b32 s6, v3
    v_cmp_eq_u32 vcc, s6, v3
    s_and_saveexec_b64 s[18:19], vcc
    s_lshl_b32 s6, s6, 5
    s_load_dwordx8 s[8:15], s[4:5], s6
    s_waitcnt lgkmcnt(0)
    image_load v2, v[4:5], s[8:15] dmask:1 dim:SQ_RSRC_IMG_2D unorm
    s_waitcnt vmcnt(0)
    s_xor_b64 exec, exec, s[18:19]
    s_cbranch_execnz top
    s_mov_b64 exec, s[16:17]
    buffer_store_dword v2, v1, s[0:3], 0 offen
    s_endpgm

; assembled: 13003b53 82000234810006360003087e80020a7e7e0490be03050c7e0606847d6a2492be0685068f02020cf40000000c7fc08cbf081100f004020200703f8cbf7e12fe89f4ff89bf1004febe001070e001020080000081bf
