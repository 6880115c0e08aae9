// {"guest":"maxwell","threads":32,"data":7322}
  S2R R0, SR_TID.X
  IADD32I R5, R0, 0x3
  IMUL32I.U32.U32 R5, R5, 0xf1dca09f
  BFE.U32 R10, R5, 0x209
  PBK label5
label3:
  MOV32I R14, 0x0, 0xf
  VOTE.ANY R8, PT, PT
  POPC R7, R8
  FLO.U32 R22, R8
  S2R R9, SR_LANEID
  ISETP.EQ.AND P1, PT, R9, R22, PT
  @P1 IADD.CC R20, R14, c[0x0][0x8]
  @P1 IADD.X R21, RZ, c[0x0][0xc]
  @P1 ATOM.E.ADD R16, [R20+0x1000], R7
  SHFL.IDX R7, PT, R16, R22, 0x1f
  IADD32I R10, R10, 0xffffffff
  ISETP.LT.AND P0, PT, R10, RZ, PT
  @P0 BRK
  BRA label3
label5:
  @P1 RED.E.ADD [R20+0x1000], R7
  EXIT
