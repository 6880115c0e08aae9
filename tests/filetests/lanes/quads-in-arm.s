; Each half of the wave may skip the arm by itself, so no value crosses between subgroups of 32.
; mode: subgroup
; has: no barrier
; result: i < 20 ? i ^ 1 : i

    v_lshlrev_b32 v1, 2, v0
    buffer_load_dword v2, v1, s[0:3], 0 offen
    s_waitcnt vmcnt(0)
    s_mov_b64 s[10:11], exec
    v_cmpx_gt_u32 20, v2
    s_cbranch_execz done
    v_mov_b32_dpp v2, v2 quad_perm:[1,0,3,2] row_mask:0xf bank_mask:0xf bound_ctrl:1
done:
    s_mov_b64 exec, s[10:11]
    buffer_store_dword v2, v1, s[0:3], 0 offen
    s_endpgm

; assembled: dabb617a 82000234001030e001020080703f8cbf7e048abe9404a87d020088bffa02047e02b108ff0a04febe001070e001020080000081bf
