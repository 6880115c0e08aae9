// {"guest":"maxwell","threads":32,"alias":16,"data":1016}
  S2R R0, SR_TID.X
  SHL R1, R0, 0x5
  IADD32I R3, R0, 0x9
  IADD32I R4, R0, 0x12
  IADD32I R5, R0, 0x1c
  IADD R14, R0, c[0x0][0x30]
  IADD.CC R20, R14, c[0x0][0x20]
  IADD.X R21, RZ, c[0x0][0x24]
  STG.E.U8 [R20+0x0], R5
  IADD.CC R20, R14, c[0x0][0x10]
  IADD.X R21, RZ, c[0x0][0x14]
  LDG.E.U8 R16, [R20+0x0]
  MOV R14, R1, 0xf
  MOV R17, R3, 0xf
  MOV R18, R4, 0xf
  MOV R19, R5, 0xf
  IADD.CC R20, R14, c[0x0][0x0]
  STG.E.128 [R20+0x0], R16
  EXIT
