; RUN: graph --kernel count %
; FAIL: graph --kernel cuont --message-format short %
.target cypress
.program count
    LOOP_START_DX10 done
again:
    ALU add
    LOOP_END again
done:
    NOP END_OF_PROGRAM
add: .alu
    { x: ADD R0.x, R0.x, 1.0
      y: MOV R0.y, (2.5) }
