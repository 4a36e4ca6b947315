; RUN: asm --grammar . --defsym STEP=2 % -o - | dis --grammar . -
        .equ COUNT, 10
        ldi r8, COUNT
        ldi r9, STEP
again:  sub r8, r8, r9
        bnz r8, again
        .half end - again
end:
