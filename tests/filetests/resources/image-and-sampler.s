; An image and its sampler are separate bindings. Another image fits, unless its texels are of another type.
; given: userData: [0x20000, 0], memory: { 0x20020: [...image(0x30000, "R32_SFLOAT"), ...sampler({})] }
; binds: ssbo s0, texture2D [s4 + 0x20], sampler [s4 + 0x40]
; fits: memory: { 0x20020: [...image(0x40000, "R8G8B8A8_UNORM"), ...sampler({ minFilter: "linear" })] }
; stale with: memory: { 0x20020: [...image(0x30000, "R32_UINT"), ...sampler({})] }

    v_lshlrev_b32 v1, 2, v0
    buffer_load_dword v2, v1, s[0:3], 0 offen
    s_waitcnt vmcnt(0)
    s_load_dwordx8 s[8:15], s[4:5], 0x20
    s_load_dwordx4 s[16:19], s[4:5], 0x40
    s_waitcnt lgkmcnt(0)
    v_mov_b32 v3, 0
    image_sample_lz v2, v[2:3], s[8:15], s[16:19] dmask:1 dim:SQ_RSRC_IMG_2D
    s_waitcnt vmcnt(0)
    buffer_store_dword v2, v1, s[0:3], 0 offen
    s_endpgm

; assembled: cc68131b 82000234001030e001020080703f8cbf02020cf4200000fa020408f4400000fa7fc08cbf8002067e08019cf002028200703f8cbf001070e001020080000081bf
