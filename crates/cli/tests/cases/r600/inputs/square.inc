.macro square channel
    MUL R1.\channel, R0.\channel, R0.\channel
.endm
