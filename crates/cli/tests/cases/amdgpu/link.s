; RUN: asm scale.s -o scale.o
; RUN: link scale.o % -o scale.hsaco
; RUN: dis scale.hsaco
; FAIL: link scale.o -o out --message-format short
; FAIL: link scale.o % % -o out --message-format short
; FAIL: link scale.hsaco -o out --message-format short
; RUN: echo s_endpgm | asm --target gfx906:xnack- - -o other.o
; FAIL: link scale.o % other.o -o out --message-format short
; FAIL: echo s_mov_b32 s0, rounds@abs32@lo | link --target gfx900 - % -o out --message-format short
	.amdgcn_target "amdgcn-amd-amdhsa--gfx900"
	.data
	.globl rounds, pointers
	.hidden rounds
	.type rounds,@object
rounds:	.long 3
	.size rounds, 4
	.p2align 3
pointers:
	.quad rounds, pointers + 8
