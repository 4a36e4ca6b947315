; RUN: check --target gfx1200 --message-format short %
; LLVM assembles a VGPR here too, and then calls it invalid.
scalar_source:
	v_s_exp_f32 s0, s1
	v_s_exp_f32 s2, v1
	v_s_sqrt_f16 s3, 1.0
	s_endpgm
