; Every lane holds the same value, so the first lane's is the lane's own.
; given: userData: [5]
; mode: lane
; has: no subgroup
; result: i + 15

    v_lshlrev_b32 v1, 2, v0
    v_mul_lo_u32 v3, s4, 3
    v_readfirstlane_b32 s10, v3
    v_add_nc_u32 v2, s10, v0
    buffer_store_dword v2, v1, s[0:3], 0 offen
    s_endpgm

; assembled: d3f08092 82000234030069d5040601000305147e0a00044a001070e001020080000081bf
