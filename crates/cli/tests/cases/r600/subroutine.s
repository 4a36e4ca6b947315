; Control flow after a clause is listed as code, with labels.
; RUN: asm --raw % -o - | dis --raw --target rv770 -
; RUN: graph %
.target rv770
    CALL @4
    ALU work
    EXPORT_DONE PIXEL 0, R3.xyzw END_OF_PROGRAM
work: .alu
    MOV R3.x, R7.y
    .data 6, 0xa0000000, 0, 0x8a000000
    .data 0x800000fc, 0x20e00c90
