; FAIL: check %
.target cayman
    ALU alu1
    CF_END
alu0: .alu
    { y: MOV R3.y, R0.x }
