; The field holds the count itself, and no number of blocks.
; RUN: asm % -o - | dis - | grep barrier
; RUN: asm --raw % -o -
	.amdgcn_target "amdgcn-amd-amdhsa--gfx1250"
k:	s_endpgm
	.amdhsa_kernel k
		.amdhsa_named_barrier_count 2
		.amdhsa_next_free_vgpr 1
		.amdhsa_next_free_sgpr 1
	.end_amdhsa_kernel
