// {"guest":"maxwell","threads":32,"data":7169}
  S2R R0, SR_TID.X
  SHL R1, R0, 0x5
  IADD32I R5, R0, 0x39
  IMUL32I.U32.U32 R5, R5, 0x93d2be10
  BFE.U32 R10, R5, 0x209
  PBK label1
label0:
  VOTE.ANY R8, PT, PT
  FLO.U32 R8, R8
  SHFL.IDX R22, PT, R10, R8, 0x1f
  ISETP.EQ.AND P0, PT, R22, R10, PT
  SSY label2
  @!P0 SYNC
  VOTE.ANY R8, PT, PT
  FLO.U32 R8, R8
  SHFL.IDX R7, PT, R5, R8, 0x1f
  IADD R5, R5, R7
  MOV R14, R1, 0xf
  IADD.CC R20, R14, c[0x0][0x0]
  IADD.X R21, RZ, c[0x0][0x4]
  STG.E [R20+0x14], R5
  BRK
label2:
  BRA label0
label1:
  EXIT
