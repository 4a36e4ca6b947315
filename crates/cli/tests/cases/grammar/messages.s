; FAIL: check --grammar . --message-format short %
; RUN: explain --grammar . sub
; RUN: explain --grammar . --json 'sub r1, r2, r3'
; FAIL: check --grammar . --target wren %
; FAIL: check --grammar missing --message-format short %
ldi r5, 1
ldi r8, 256
bnz r1, nowhere
sbu r1, r2, r3
