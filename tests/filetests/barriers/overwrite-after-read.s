; Every lane has read its partner's word before the partner overwrites it.
; order: shared-store, barrier, shared-load, barrier, shared-store, shared-load
; result: 63 - i + 4 * i

    v_lshlrev_b32 v1, 2, v0
    ds_write_b32 v1, v0
    v_xor_b32 v3, 252, v1
    ds_read_b32 v2, v3
    ds_write_b32 v1, v1
    ds_read_b32 v4, v1
    s_waitcnt lgkmcnt(0)
    v_add_nc_u32 v2, v2, v4
    buffer_store_dword v2, v1, s[0:3], 0 offen
    s_endpgm

; assembled: 59a69488 82000234000034d801000000ff02063afc0000000000d8d803000002000034d8010100000000d8d8010000047fc08cbf0209044a001070e001020080000081bf
