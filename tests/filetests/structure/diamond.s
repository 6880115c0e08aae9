; Flow that is structured already gets no guard, and the join is written once.
; given: userData: [1]
; guards: 0
; has: 1 if, no loop, 3 store, 2 store in if
; result: 4 * i
; same under: goto, dispatch

    v_lshlrev_b32 v1, 2, v0
    s_cmp_eq_u32 s4, 0
    s_cbranch_scc1 else
    buffer_store_dword v0, v1, s[0:3], 0 offen offset:1024
    v_mov_b32 v2, v1
    s_branch done
else:
    buffer_store_dword v1, v1, s[0:3], 0 offen offset:2048
    v_mov_b32 v2, 7
done:
    buffer_store_dword v2, v1, s[0:3], 0 offen
    s_endpgm

; assembled: ce4221ce 82000234048006bf040085bf001470e0010000800103047e030082bf001870e0010100808702047e001070e001020080000081bf
