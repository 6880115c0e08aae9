; The upper half learns from a scalar that the lower went into the arm, so it may not skip by itself.
; mode: emulated
; result: (i < 20 ? i ^ 1 : i) + 100

    v_lshlrev_b32 v1, 2, v0
    buffer_load_dword v2, v1, s[0:3], 0 offen
    s_waitcnt vmcnt(0)
    s_mov_b64 s[10:11], exec
    s_mov_b32 s12, 0
    v_cmpx_gt_u32 20, v2
    s_cbranch_execz done
    v_mov_b32_dpp v2, v2 quad_perm:[1,0,3,2] row_mask:0xf bank_mask:0xf bound_ctrl:1
    s_movk_i32 s12, 100
done:
    s_mov_b64 exec, s[10:11]
    v_add_nc_u32 v2, s12, v2
    buffer_store_dword v2, v1, s[0:3], 0 offen
    s_endpgm

; assembled: 0a3a9d42 82000234001030e001020080703f8cbf7e048abe80038cbe9404a87d030088bffa02047e02b108ff64000cb00a04febe0c04044a001070e001020080000081bf
