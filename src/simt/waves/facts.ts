/**
 * Folds what the size of the workgroup decides. The hardware hands a wave its index and the number of waves packed in one
 * register, and compilers test masks that turn out to be constant once every lane is known to exist.
 *
 *   (waveId × 64 | 2) & 63   →   2            anyLane(laneBit(1))   →   true
 */
import { waveUniformity } from "../../analysis/agreement.js";
import type { Scalar } from "../../ir/bits.js";
import type { Builder } from "../../ir/builder.js";
import type { Func } from "../../ir/func.js";
import type { Inst } from "../../ir/inst.js";
import { OpSet } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import { rewrite, rewriteOps } from "../../ir/rewrite.js";
import { BOOL, type ScalarType, U32 } from "../../ir/types.js";
import { simplify } from "../../opt/simplify/index.js";
import { contains, type Workgroup } from "../workgroup.js";

const VOTES = new OpSet([op.ballot, op.anyLane]);

/** `isWholeWave` says that all lanes of a wave run every instruction. */
export function foldWorkgroupFacts(fn: Func, workgroup: Workgroup, isWholeWave: boolean): void {
  if (contains(fn, op.waveId) && foldWaveIds(fn, workgroup.waves)) simplify(fn);
  const allExist = workgroup.threads % workgroup.waveSize === 0;
  if (isWholeWave && allExist) rewriteOps(fn, op.laneExists, (_, b) => b.bool(true));
  if (!isWholeWave && !contains(fn, VOTES)) return;
  const hasAllLanes = whereAllLanesAre(fn, workgroup, isWholeWave);
  const folded = rewriteOps(fn, VOTES, (inst, b) => (hasAllLanes(inst) ? foldVote(b, inst) : undefined));
  if (isWholeWave || folded) simplify(fn);
}

/** Tells the instructions that every lane of a wave runs together. */
export function whereAllLanesAre(fn: Func, workgroup: Workgroup, isWholeWave: boolean): (inst: Inst) => boolean {
  if (isWholeWave || workgroup.threads % workgroup.waveSize !== 0) return () => isWholeWave;
  const uniformity = waveUniformity(fn);
  return (inst) => uniformity.isUniformFlow(inst.block!);
}

function foldVote(b: Builder, vote: Inst): Inst | undefined {
  const condition = vote.args[0]!;
  if (vote.op === op.ballot && condition === b.bool(true)) return b.int(vote.type, -1);
  if (condition.op !== op.laneBit || condition.args[0]!.op !== op.constant) return undefined;
  const mask = condition.args[0]!;
  return vote.op === op.ballot ? mask : b.bool(mask !== b.fn.zero(mask.type));
}

/** Works out for each wave the values that depend on its index alone. Returns whether any folded. */
function foldWaveIds(fn: Func, waves: number): boolean {
  const ids = Array.from({ length: waves }, (_, wave) => wave);
  const tables = new Map<Inst, readonly Scalar[]>();
  let folded = false;
  rewrite(fn, (inst, b) => {
    if (inst.op === op.waveId) tables.set(inst, ids);
    if (!inst.args.some((arg) => tables.has(arg)) || (inst.type !== U32 && inst.type !== BOOL)) return undefined;
    const table = tableOf(inst, ids, tables);
    if (table === null) return undefined;
    const isConstant = table.every((value) => value === table[0]);
    const isWaveId = inst.type === U32 && table.every((value, wave) => value === wave);
    folded ||= isConstant || isWaveId;
    if (isConstant) return fn.constant(inst.type as ScalarType, table[0]!);
    const result = isWaveId ? b.emit(op.waveId, U32, []) : inst;
    tables.set(result, table);
    return result;
  });
  return folded;
}

function tableOf(inst: Inst, ids: readonly number[], tables: ReadonlyMap<Inst, readonly Scalar[]>): Scalar[] | null {
  if (inst.op.scalar === undefined && inst.op !== op.select) return null;
  if (!inst.args.every((arg) => arg.op === op.constant || tables.has(arg))) return null;
  const meaning = inst.op.scalar?.(inst.args[0]!.type as ScalarType, inst.type as ScalarType);
  return ids.map((wave) => {
    const [a, b, c, d] = inst.args.map((arg) => tables.get(arg)?.[wave] ?? op.constant.of(arg)) as Scalar[];
    return meaning ? meaning(a!, b!, c!, d!) : a ? b! : c!;
  });
}
