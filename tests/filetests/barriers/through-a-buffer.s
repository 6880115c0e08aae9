; Lock step orders device memory too.
; order: store, barrier, atomic, atomic
; result: 63 - i

    v_lshlrev_b32 v1, 2, v0
    buffer_store_dword v0, v1, s[0:3], 0 offen offset:1024
    s_waitcnt_vscnt null, 0
    v_xor_b32 v3, 252, v1
    buffer_load_dword v2, v3, s[0:3], 0 offen offset:1024 glc
    s_waitcnt vmcnt(0)
    buffer_store_dword v2, v1, s[0:3], 0 offen
    s_endpgm

; assembled: 3c5ff650 82000234001470e0010000800000fdbbff02063afc000000005430e003020080703f8cbf001070e001020080000081bf
