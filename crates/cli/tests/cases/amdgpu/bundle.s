; This assembles to an offload bundle, one of whose entries is for a processor that nobody knows.
; RUN: echo s_nop 1 | asm --target gfx906:xnack+ - -o on.o
; RUN: echo s_nop 2 | asm --target gfx906 - -o any.o
; RUN: echo s_nop 3 | asm --target gfx9-generic - -o generic.o
; RUN: asm --target gfx900 --raw % -o all.bundle
; RUN: info all.bundle --message-format short | grep target
; RUN: dis all.bundle --target gfx906:xnack+ | grep s_nop
; RUN: dis all.bundle --target gfx906:xnack- | grep s_nop
; RUN: dis all.bundle --target gfx90c | grep s_nop
; FAIL: dis all.bundle --target gfx1100 --message-format short
; FAIL: dis all.bundle --message-format short
; RUN: extract all.bundle
	.macro entry label, name
	.quad \label - start, \label\()_end - \label, 2f - 1f
1:	.ascii "hipv4-amdgcn-amd-amdhsa--\name"
2:
	.endm

start:	.ascii "__CLANG_OFFLOAD_BUNDLE__"
	.quad 4
	entry future, gfx9999
	entry on, "gfx906:xnack+"
	entry any, gfx906
	entry generic, "gfx9-generic"

future:	.incbin "any.o", 0, 0x30
	.byte 0xfe
	.incbin "any.o", 0x31
future_end:
	.irp name, on, any, generic
\name:	.incbin "\name\().o"
\name\()_end:
	.endr
