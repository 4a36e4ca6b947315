; An error that shows only at the end still points into the macro.
; FAIL: check --message-format short %
.target cayman
.macro go where
    JUMP \where
.endm
    go nowhere
    CF_END
.p2align 4
.short later
later = 1
