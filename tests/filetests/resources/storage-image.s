; An image that is stored to is a storage image, of its descriptor's texel type.
; given: userData: image(0x30000, "R32_SINT")
; binds: iimage2D s4

    v_mov_b32 v1, 0
    image_store v0, v[0:1], s[4:11] dmask:1 dim:SQ_RSRC_IMG_2D unorm
    s_endpgm

; assembled: df19c1cd 8002027e081120f000000100000081bf
