; A file with many kernels gets a line for each, unless one of them or JSON is asked for.
; RUN: info --defsym COUNT=9 --target gfx1100 %
; RUN: info --defsym COUNT=9 --target gfx1100 % --json | grep occupancy
; RUN: info --defsym COUNT=9 --target gfx1100 % --kernel tile_8 | grep undecoded
	.macro tile number
	.text
tile_\number:
	.long 0xbfff0000
	s_endpgm
	.rodata
	.amdhsa_kernel tile_\number
		.amdhsa_next_free_vgpr 24 * (\number + 1)
		.amdhsa_next_free_sgpr 0
	.end_amdhsa_kernel
	.endm

	.altmacro
	number = 0
	.rept COUNT
	tile %number
	number = number + 1
	.endr
