.amdgcn_target "amdgcn-amd-amdhsa--gfx900"
.text
.globl _Z4copyPf
.p2align 8
.type _Z4copyPf,@function
_Z4copyPf:
    s_load_dwordx2 s[0:1], s[0:1], 0
    s_waitcnt lgkmcnt(0)
    global_load_dword v1, v0, s[0:1]
    s_waitcnt vmcnt(0)
    global_store_dword v0, v1, s[0:1] offset:4
    s_endpgm
.size _Z4copyPf, .-_Z4copyPf

.rodata
.p2align 6
.amdhsa_kernel _Z4copyPf
    .amdhsa_user_sgpr_kernarg_segment_ptr 1
    .amdhsa_next_free_vgpr 2
    .amdhsa_next_free_sgpr 2
.end_amdhsa_kernel

.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
  - .name: _Z4copyPf
    .symbol: _Z4copyPf.kd
    .kernarg_segment_size: 8
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .max_flat_workgroup_size: 256
    .wavefront_size: 64
    .sgpr_count: 2
    .vgpr_count: 2
.end_amdgpu_metadata
