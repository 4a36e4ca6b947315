	.amdgcn_target "amdgcn-amd-amdhsa--gfx1100"
	.amdhsa_code_object_version 6

	.section	.text,"ax",@progbits
	.p2align	2
	.wave64
	.globl	count
	.type	count,@function
count:
	s_getpc_b64 s[2:3]                                          ; 00000000: be824700
.L4:
	s_add_u32 s2, s2, table@rel32@lo+(.+4-.L4)                  ; 00000004: 8002ff02 00000000
	s_addc_u32 s3, s3, table@rel32@hi+(.+4-.L4)                 ; 0000000c: 8203ff03 00000000
.L14:
	v_cmp_eq_u32_e32 vcc, v0, v9                                ; 00000014: 7c941300
	s_cbranch_vccz .L20                                         ; 00000018: bfa30001
	s_branch .L14                                               ; 0000001c: bfa0fffd
.L20:
	s_endpgm                                                    ; 00000020: bfb00000
	.size	count, .-count

	.section	.rodata,"a",@progbits
	.p2align	6
	.amdhsa_kernel count
		.amdhsa_group_segment_fixed_size 128
		.amdhsa_user_sgpr_count 0
		.amdhsa_wavefront_size32 0
		.amdhsa_next_free_vgpr 12
		.amdhsa_next_free_sgpr 0
	.end_amdhsa_kernel
	.globl	count.kd
	.type	count.kd,@object

table:
	.quad	count
	.long 0x00000007, 0x00000000

	.amdgpu_metadata
---
amdhsa.kernels:
  - .args:
      - .name: n
        .offset: 8
        .size: 4
        .value_kind: by_value
    .name: "a\x3b b\x0a"
    .symbol: count.kd
    .vgpr_count: 10
...
	.end_amdgpu_metadata
