; A user register that is used as a number is pushed, and not built in. One that is not used is not pushed.
; given: userData: [11, 22, 33]
; binds: ssbo s0
; pushes: s5
; fits: userData: [1, 2, 3]
; result: i + 22

    v_lshlrev_b32 v1, 2, v0
    v_add_nc_u32 v2, s5, v0
    buffer_store_dword v2, v1, s[0:3], 0 offen
    s_endpgm

; assembled: 9ad8e553 820002340500044a001070e001020080000081bf
