//! The assembler of whole files, code objects and their listings.
#![cfg(feature = "elf")]

mod assembler;
mod listing;
mod objects;

use isaforge_amdgpu::{Target, assemble_raw};

const KERNEL: &str = r#"
.amdgcn_target "amdgcn-amd-amdhsa--gfx1100"
.globl count
.type count,@function
count:
  s_getpc_b64 s[2:3]
  s_add_u32 s2, s2, table@rel32@lo+4
  s_addc_u32 s3, s3, table@rel32@hi+12
.Lagain:
  v_cmp_eq_u32 vcc, v0, v9
  s_cbranch_vccz .Ldone
  s_branch .Lagain
.Ldone:
  s_endpgm
.size count, .-count
.rodata
.p2align 6
.amdhsa_kernel count
  .amdhsa_wavefront_size32 0
  .amdhsa_group_segment_fixed_size 128
  .amdhsa_next_free_vgpr .amdgcn.next_free_vgpr
  .amdhsa_next_free_sgpr 4
.end_amdhsa_kernel
table: .quad count, 7
.amdgpu_metadata
amdhsa.kernels:
  - .name: "a; b\n" ; a comment
    .symbol: count.kd
    .vgpr_count: 10
    .args: [{ .name: n, .size: 4, .offset: 8, .value_kind: by_value }]
.end_amdgpu_metadata
"#;

fn code(text: &str) -> Vec<u8> {
    assemble_raw(Target::GFX900, text).unwrap()
}
