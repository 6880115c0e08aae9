; In a workgroup of one wave the compiler has deleted the barrier. A read of another lane's word needs it back.
; order: shared-store, barrier, shared-load
; result: 63 - i

    v_lshlrev_b32 v1, 2, v0
    ds_write_b32 v1, v0
    v_xor_b32 v3, 252, v1
    ds_read_b32 v2, v3
    s_waitcnt lgkmcnt(0)
    buffer_store_dword v2, v1, s[0:3], 0 offen
    s_endpgm

; assembled: 89502501 82000234000034d801000000ff02063afc0000000000d8d8030000027fc08cbf001070e001020080000081bf
