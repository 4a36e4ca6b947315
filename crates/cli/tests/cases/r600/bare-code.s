; RUN: asm --raw % -o -
; RUN: asm --raw % -o - | dis --target cayman --raw
; RUN: info %
; FAIL: asm % -o -
; FAIL: asm --target r600 --raw --message-format short % -o -
.target cayman

.program
    ALU alu0 KC0[CB2:0-15]
    CF_END
alu0: .alu
    { y: MUL R3.y, KC0[1].x, (2.5).x }
