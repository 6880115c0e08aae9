/**
 * Finds the reductions and scans of per-thread code, which span the lanes that reach them together.
 *
 *   if (ballot(true) == -1) r = a butterfly on x;  else r = a ladder by rank on x   →   r = waveReduce(x, true)
 */
import { Builder } from "../../ir/builder.js";
import type { Func } from "../../ir/func.js";
import type { Block, Inst } from "../../ir/inst.js";
import { OpSet } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import { rewrite } from "../../ir/rewrite.js";
import { U32 } from "../../ir/types.js";
import { simplify } from "../../opt/simplify/index.js";
import { GroupOperation } from "../../spirv-binary/enums.js";
import { getOrMake } from "../../support/maps.js";
import { whereAllLanesAre } from "../waves/facts.js";
import { contains, type Workgroup } from "../workgroup.js";
import { combinationOf, Ladders } from "./ladders.js";
import { ByPlace, ByRank, followsFullBallot, fullnessTest } from "./numbering.js";
import { COMBINATIONS, combine, combines, operationOf } from "./operations.js";

const MOVES = new OpSet([op.permute, op.shuffle]);

/** Graphics stages have no workgroup. */
export function recognizeThreadScans(fn: Func, waveSize: number, workgroup: Workgroup | undefined): void {
  if (!contains(fn, MOVES)) return;
  simplify(fn);
  const isUniform = workgroup && whereAllLanesAre(fn, workgroup, false);
  const byPlace = new Ladders(new ByPlace(waveSize, true));
  const byRank = new Map<Block, [ByRank, Ladders]>();
  const found = rewrite(fn, (inst, b) => {
    const block = inst.block!;
    const [ranks, ladders] = getOrMake(byRank, block, () => {
      const numbering = new ByRank(waveSize, block);
      return [numbering, new Ladders(numbering)];
    });
    const scan = inst.args[0]!;
    if (ranks.readsLast(inst) && scan.op === op.waveScan && scan.block === block) {
      const isInclusive = combines(scan, operationOf(scan), GroupOperation.InclusiveScan, fn.true);
      if (isInclusive) return combine(b, operationOf(scan), GroupOperation.Reduce, scan.args[0]!, fn.true);
    }
    const hasAll = followsFullBallot(block) || isUniform?.(inst);
    const whole = (each: Ladders): Inst | undefined => {
      const ladder = each.extend(inst);
      const result = ladder && inst.type === U32 ? combinationOf(b, ladder, ladder.root, fn.true) : undefined;
      if (result) each.rungs.set(result, ladder!);
      return result;
    };
    return (hasAll ? whole(byPlace) : undefined) ?? whole(ladders);
  });
  if (!found) return;
  for (const block of fn.blocks) joinArms(fn, block);
  simplify(fn);
}

/** The lanes take a branch on their own ballot together, so what both of its arms compute may follow it. */
function joinArms(fn: Func, join: Block): void {
  const [first, second] = join.predecessors.map(({ predecessors }) =>
    predecessors.length === 1 ? predecessors[0] : undefined,
  );
  if (!first || first !== second || join.predecessors.length > 2 || !fullnessTest(first)) return;
  const b = new Builder(fn);
  b.block = join;
  const rest = join.insts.splice(0);
  for (const phi of join.phis) {
    const [x, y] = phi.args as [Inst, Inst];
    const isInArms = phi.args.every(
      ({ block, args }, arm) => block === join.predecessors[arm] && args[0]?.block !== block,
    );
    if (!isInArms || !COMBINATIONS.has(x.op) || x.args[0] !== y.args[0]) continue;
    const { kind } = op.waveReduce.of(x);
    b.offset = x.offset;
    if (combines(y, operationOf(x), kind, fn.true)) phi.forward = combine(b, operationOf(x), kind, x.args[0]!, fn.true);
  }
  join.phis = join.phis.filter(({ forward }) => forward === null);
  join.insts.push(...rest);
}
