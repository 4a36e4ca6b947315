; FAIL: check --target gfx900 --message-format short %
v_add_f32 v0, s1, s2
v_add_f32_e32 v0, v1, s2
s_load_dwordx2 s[1:2], s[4:5], 0
v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v1, v2
s_waitcnt vmcnt(64)
s_getreg_b32 s0, {id: 1, id: 2}
ds_read_b32 v0, v1 offset:65536
v_mov_b32 v0, v1 row_share:1
v_ad_f32 v0, v1, v2
