; RUN: asm --target gfx1100 --show-encoding %
v_dual_mul_f32 v0, v1, v2 :: v_dual_add_f32 v3, 0x1234, v7
v_add_f32 v0, v1, v2 dpp8:[7,6,5,4,3,2,1,0]
s_sendmsg sendmsg(3, 1, 0)
s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT) | instid1(SALU_CYCLE_1)
