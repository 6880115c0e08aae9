/**
 * `expandSubgroups` reduces subgroup operations to those that WGSL has, and `callSubgroupFunction` later calls those,
 * once 64-bit and narrow values have become words.
 */
import type { Builder } from "../../../ir/builder.js";
import type { Inst } from "../../../ir/inst.js";
import type { Literals } from "../../../ir/op.js";
import { op } from "../../../ir/ops/index.js";
import { rewrite } from "../../../ir/rewrite.js";
import { scalarOf, shapedLike, type Type, U32 } from "../../../ir/types.js";
import { GroupOperation } from "../../../spirv-binary/enums.js";
import { expandSubgroupOperation, isSubgroupOperation, MOVES_BETWEEN_LANES } from "../../legalize/subgroups.js";
import { integersLike, splat } from "../../legalize/values.js";
import { byOperation } from "../../text/expression.js";
import { callBuiltin, type WgslModule, wgslOps } from "../module.js";

/** The reductions on numbers, by the end of their functions' names. */
const REDUCTIONS = byOperation([
  ["Add", op.subgroupIAdd, op.subgroupFAdd],
  ["Mul", op.subgroupIMul, op.subgroupFMul],
  ["Min", op.subgroupSMin, op.subgroupUMin, op.subgroupFMin],
  ["Max", op.subgroupSMax, op.subgroupUMax, op.subgroupFMax],
  ["And", op.subgroupBitAnd],
  ["Or", op.subgroupBitOr],
  ["Xor", op.subgroupBitXor],
]);

const SCANS = ["", "Inclusive", "Exclusive"];
const QUAD_SWAPS = ["quadSwapX", "quadSwapY", "quadSwapDiagonal"];

export function expandSubgroups(wgsl: WgslModule): void {
  for (const { func, model } of wgsl.module.entryPoints) {
    rewrite(func, (inst, b) => {
      if (isSubgroupOperation(inst)) wgsl.needSubgroups(model, inst);
      return expandSubgroupOperation(inst, b, wgsl.module, hasReduction);
    });
  }
}

function hasReduction(inst: Inst): boolean {
  const name = REDUCTIONS.get(inst.op);
  const operation = (inst.data as Literals)[0];
  if (scalarOf(inst.type).bits !== 32 || operation === GroupOperation.ClusteredReduce) return false;
  return operation === GroupOperation.Reduce || name === "Add" || name === "Mul";
}

export function callSubgroupFunction(inst: Inst, b: Builder): Inst | undefined {
  if (!isSubgroupOperation(inst)) return undefined;
  const [, value, index] = inst.args as [Inst, Inst, Inst | undefined];
  const call = (name: string, type: Type, args: Inst[]): Inst =>
    callBuiltin(b, wgslOps.wgslAcrossLanes, name, type, args);
  if (REDUCTIONS.has(inst.op)) {
    const name = `subgroup${SCANS[(inst.data as Literals)[0]!]}${REDUCTIONS.get(inst.op)}`;
    const isSigned = inst.op === op.subgroupSMin || inst.op === op.subgroupSMax;
    const type = scalarOf(inst.type).kind === "int" ? integersLike(inst.type, isSigned) : inst.type;
    return b.bitcast(inst.type, call(name, type, [b.bitcast(type, value)]));
  }
  if (!MOVES_BETWEEN_LANES.has(inst.op)) return call(inst.op.name, inst.type, inst.args.slice(1));
  // WGSL's own broadcast takes only a constant lane.
  const mover = inst.op === op.subgroupBroadcast ? "subgroupShuffle" : inst.op.name;
  const name = inst.op === op.quadSwap ? QUAD_SWAPS[Number(index!.data)]! : mover;
  const rest = index === undefined || inst.op === op.quadSwap ? [] : [b.bitcast(U32, index)];
  if (scalarOf(inst.type).kind !== "bool") return call(name, value.type, [value, ...rest]);
  const words = b.select(value, splat(b, inst.type, b.u32(1)), b.fn.zero(shapedLike(inst.type, U32)));
  return b.op(op.ine, call(name, words.type, [words, ...rest]), b.fn.zero(words.type));
}
