/**
 * Rewrites the instructions of SPIR-V's extensions that core operations can do. The IR holds them as opaque.
 *
 *   FMid3AMD a, b, c      →      max(min(a, b), min(max(a, b), c))
 */
import type { Builder } from "../../ir/builder.js";
import type { Inst } from "../../ir/inst.js";
import type { Global } from "../../ir/module.js";
import type { Op } from "../../ir/op.js";
import type { OpaqueInstruction } from "../../ir/ops/core.js";
import { op } from "../../ir/ops/index.js";
import { Scope, SpvOp } from "../../spirv-binary/enums.js";
import { decodeString } from "../../spirv-binary/words.js";

/** Those of SPV_KHR_shader_ballot and SPV_KHR_subgroup_vote, which only lack the operand for the scope. */
const SUBGROUP_OPERATIONS: Readonly<Record<number, Op>> = {
  [SpvOp.SubgroupBallotKHR]: op.subgroupBallot,
  [SpvOp.SubgroupFirstInvocationKHR]: op.subgroupBroadcastFirst,
  [SpvOp.SubgroupReadInvocationKHR]: op.subgroupShuffle,
  [SpvOp.SubgroupAllKHR]: op.subgroupAll,
  [SpvOp.SubgroupAnyKHR]: op.subgroupAny,
  [SpvOp.SubgroupAllEqualKHR]: op.subgroupAllEqual,
};

/** SPV_AMD_shader_trinary_minmax numbers its minima, maxima and medians from 1, each for these kinds in turn. */
const EXTREMES: readonly (readonly [min: Op, max: Op])[] = [
  [op.fmin, op.fmax],
  [op.umin, op.umax],
  [op.smin, op.smax],
];

/** The name of the set that an opaque instruction is from, if it is an extended one. */
export function extendedSet(inst: Inst): string | undefined {
  const { opcode, operands } = inst.data as OpaqueInstruction;
  return opcode === SpvOp.ExtInst ? decodeString((operands[0] as Global).operands as number[], 0) : undefined;
}

export function expandExtension(inst: Inst, b: Builder): Inst | undefined {
  const { opcode, operands } = inst.data as OpaqueInstruction;
  const row = SUBGROUP_OPERATIONS[opcode];
  if (row !== undefined) return b.emit(row, inst.type, [b.u32(Scope.Subgroup), ...inst.args]);
  return extendedSet(inst) === "SPV_AMD_shader_trinary_minmax" ? ofThree(inst, b, Number(operands[1]) - 1) : undefined;
}

function ofThree(inst: Inst, b: Builder, index: number): Inst | undefined {
  if (index < 0 || index >= 9 || inst.args.length !== 3) return undefined;
  const [x, y, z] = inst.args as [Inst, Inst, Inst];
  const [min, max] = EXTREMES[index % 3]!;
  const of = (row: Op, first: Inst, second: Inst): Inst => b.emit(row, inst.type, [first, second]);
  if (index >= 6) return of(max, of(min, x, y), of(min, of(max, x, y), z));
  const row = index < 3 ? min : max;
  return of(row, of(row, x, y), z);
}
