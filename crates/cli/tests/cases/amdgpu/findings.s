; RUN: check %
; RUN: check --message-format json %
; FAIL: check --deny-warnings --message-format short %
; RUN: asm % -o - | check --message-format short -
; RUN: explain --target gfx942 v_mfma_f32_4x4x4_16b_f16 | grep XDL
.amdgcn_target "amdgcn-amd-amdhsa--gfx942"
.macro double register
  v_add_f32 \register, \register, \register
.endm
.type hasty,@function
hasty:
  flat_load_dword v1, v[2:3]
  v_mov_b32 v0, v1 ; isaforge: allow missing-wait
  ds_read_b32 v1, v0
  double v1
  v_cmp_lt_f32 vcc, v0, v1
  v_cndmask_b32 v8, v0, v1, vcc
.rodata
.p2align 6
.amdhsa_kernel hasty
  .amdhsa_next_free_vgpr 8
  .amdhsa_next_free_sgpr 8
  .amdhsa_accum_offset 8
.end_amdhsa_kernel
