/** The host's subgroup operations, with SPIR-V's operands: the scope comes first. */
import { SpvOp } from "../../spirv-binary/enums.js";
import { Effect, family, type Literals, type Op, row } from "../op.js";

const EFFECTS = Effect.Convergent | Effect.Varies;

function plain(spirv: number): Op<null> {
  return row({ type: "int ... -> given", spirv, effects: EFFECTS });
}

/** Its data is the GroupOperation. */
function grouped(spirv: number): Op<Literals> {
  return row<Literals>({ type: "int any ... -> given", spirv, effects: EFFECTS, literalsAfter: 1 });
}

export const subgroupOps = family({
  subgroupElect: plain(SpvOp.GroupNonUniformElect),
  subgroupAll: plain(SpvOp.GroupNonUniformAll),
  subgroupAny: plain(SpvOp.GroupNonUniformAny),
  subgroupAllEqual: plain(SpvOp.GroupNonUniformAllEqual),
  subgroupBroadcast: plain(SpvOp.GroupNonUniformBroadcast),
  subgroupBroadcastFirst: plain(SpvOp.GroupNonUniformBroadcastFirst),
  subgroupBallot: plain(SpvOp.GroupNonUniformBallot),
  subgroupInverseBallot: plain(SpvOp.GroupNonUniformInverseBallot),
  subgroupBallotBitExtract: plain(SpvOp.GroupNonUniformBallotBitExtract),
  subgroupBallotBitCount: grouped(SpvOp.GroupNonUniformBallotBitCount),
  subgroupBallotFindLsb: plain(SpvOp.GroupNonUniformBallotFindLSB),
  subgroupBallotFindMsb: plain(SpvOp.GroupNonUniformBallotFindMSB),
  subgroupShuffle: plain(SpvOp.GroupNonUniformShuffle),
  subgroupShuffleXor: plain(SpvOp.GroupNonUniformShuffleXor),
  subgroupShuffleUp: plain(SpvOp.GroupNonUniformShuffleUp),
  subgroupShuffleDown: plain(SpvOp.GroupNonUniformShuffleDown),
  subgroupIAdd: grouped(SpvOp.GroupNonUniformIAdd),
  subgroupFAdd: grouped(SpvOp.GroupNonUniformFAdd),
  subgroupIMul: grouped(SpvOp.GroupNonUniformIMul),
  subgroupFMul: grouped(SpvOp.GroupNonUniformFMul),
  subgroupSMin: grouped(SpvOp.GroupNonUniformSMin),
  subgroupUMin: grouped(SpvOp.GroupNonUniformUMin),
  subgroupFMin: grouped(SpvOp.GroupNonUniformFMin),
  subgroupSMax: grouped(SpvOp.GroupNonUniformSMax),
  subgroupUMax: grouped(SpvOp.GroupNonUniformUMax),
  subgroupFMax: grouped(SpvOp.GroupNonUniformFMax),
  subgroupBitAnd: grouped(SpvOp.GroupNonUniformBitwiseAnd),
  subgroupBitOr: grouped(SpvOp.GroupNonUniformBitwiseOr),
  subgroupBitXor: grouped(SpvOp.GroupNonUniformBitwiseXor),
  subgroupAnd: grouped(SpvOp.GroupNonUniformLogicalAnd),
  subgroupOr: grouped(SpvOp.GroupNonUniformLogicalOr),
  subgroupXor: grouped(SpvOp.GroupNonUniformLogicalXor),
  quadBroadcast: plain(SpvOp.GroupNonUniformQuadBroadcast),
  quadSwap: plain(SpvOp.GroupNonUniformQuadSwap),
});
