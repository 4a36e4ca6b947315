; RUN: asm --target gfx600 --legacy --show-encoding %
; FAIL: check --target gfx600 --message-format short %
ds_min_f32 v1, v2, v3
