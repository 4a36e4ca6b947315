; Tensile's long branch keeps its label, an address that cannot be followed gets a comment, and
; zeros are one line.
; RUN: asm % -o - | dis -
; RUN: link % -o - | dis - | grep s_add_i32
; RUN: graph % | grep ->
	.amdgcn_target "amdgcn-amd-amdhsa--gfx942"
	.type hop,@function
hop:	s_getpc_b64 s[8:9]
	s_add_i32 s10, landing, 4
	s_add_u32 s8, s8, s10
	s_addc_u32 s9, s9, 0
	s_setpc_b64 s[8:9]
	.zero 64
landing:
	s_getpc_b64 s[8:9]
	s_mov_b32 s0, lit(0)
	.zero 8
	s_endpgm
