; RUN: asm --raw --defsym TEXTURE=0x10 % -o - | dis --raw --target cayman -
; FAIL: check --message-format short %
; RUN: info --defsym TEXTURE=1 --kernel shade % | grep peak
.target cayman
.include "square.inc"
SCALE = 3
.program shade
    TEX load
    ALU_VALID_PIXEL_MODE work   /* a block comment */
    EXPORT_DONE PIXEL 0, R1.xy__
    CF_END
load: .fetch
    SAMPLE R0.xy__, R0.xy00 RID:TEXTURE+1
work: .alu
    {
.irp channel, x, y
    square \channel
.endr
    }
.if SCALE > 2
    ADD_INT R1.x, R1.x, (SCALE << 4)
.endif
    .float 1.5
