; A kernel with a loop, a line table, a variable of another file, and a C++ name.
	.amdgcn_target "amdgcn-amd-amdhsa--gfx900"
	.file 1 "scale.cl"
	.globl _Z5scalePf
	.type _Z5scalePf,@function
	.p2align 8
_Z5scalePf:
	.loc 1 2 5 prologue_end
	s_getpc_b64 s[2:3]
	s_add_u32 s2, s2, rounds@rel32@lo+4
	s_addc_u32 s3, s3, rounds@rel32@hi+12
	s_load_dword s2, s[2:3], 0
	s_waitcnt lgkmcnt(0)
.Lagain:
	.loc 1 3 9
	v_add_f32 v0, v0, v0
	s_sub_u32 s2, s2, 1
	s_cbranch_scc0 .Lagain
	.loc 1 4 1 is_stmt 0
	s_endpgm
	.size _Z5scalePf, .-_Z5scalePf

	.rodata
	.p2align 6
	.amdhsa_kernel _Z5scalePf
		.amdhsa_next_free_vgpr 1
		.amdhsa_next_free_sgpr 4
	.end_amdhsa_kernel

	.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
  - { .name: scale, .symbol: _Z5scalePf.kd, .kernarg_segment_size: 0, .kernarg_segment_align: 8,
      .group_segment_fixed_size: 0, .private_segment_fixed_size: 0, .wavefront_size: 64,
      .sgpr_count: 10, .vgpr_count: 1, .max_flat_workgroup_size: 256 }
	.end_amdgpu_metadata
