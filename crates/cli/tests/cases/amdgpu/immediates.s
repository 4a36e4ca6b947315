; RUN: asm --target gfx900 --show-encoding %
s_getreg_b32 s0, hwreg(HW_REG_MODE, 4, 2)
s_getreg_b32 s0, {size: 2, id: 1, offset: 4}
s_sendmsg sendmsg(MSG_GS, GS_OP_EMIT, 1)
s_waitcnt vmcnt(17) & lgkmcnt(0)
s_waitcnt 0
ds_swizzle_b32 v0, v1 offset:swizzle(SWAP,4)
v_mov_b32 v0, v1 quad_perm:[3,2,1,0] row_mask:0x3 bound_ctrl:0
v_add_f32 v0, -v1, |v2| row_bcast:15
s_mov_b32 s0, 0x100U + 1L
s_atomic_add s1, s[2:3], glc
flat_load_dword v0, v[2:3] inst_offset:8
