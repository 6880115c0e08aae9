/**
 * Lets a phi and its operands be one variable, where no two of them are needed at once.
 *
 *   next = i + 1;  i = next;      →      i = i + 1;
 */
import type { Func } from "../../ir/func.js";
import { type Block, type Inst, InstFlag } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import { BUDGETS, overBudget } from "../../support/budgets.js";
import { addTo, getOrMake } from "../../support/maps.js";
import type { Folding } from "../text/folding.js";

/** For each value that shares a variable, the phi that stands for it. */
export function shareVariables(fn: Func, folding: Folding): Map<Inst, Inst> {
  const holders = new Map<Inst, Inst>();
  if (overBudget("sharingBlocks", fn.blocks.length)) return holders;
  const ranges = new LiveRanges(fn, folding);
  const groups = new Map<Inst, Inst[]>();
  const groupOf = (value: Inst): Inst[] => getOrMake(groups, value, () => [value]);
  const mayShare = (value: Inst): boolean =>
    value.block !== null && !folding.isFolded(value) && value.op !== op.local && !isAssignedEarly(value);
  for (const phi of fn.blocks.flatMap(({ phis }) => phis).filter(mayShare)) {
    for (const value of phi.args.toReversed()) {
      if (!mayShare(value) || value.type !== phi.type) continue;
      const [own, other] = [groupOf(phi), groupOf(value)];
      if (own === other || own.length + other.length > BUDGETS.sharedValues) continue;
      if (own.some((a) => other.some((b) => ranges.overlap(a, b)))) continue;
      for (const member of other) groups.set(member, own);
      own.push(...other);
    }
  }
  for (const [value, [holder]] of groups) {
    holders.set(value, holder!);
    holder!.flags |= value.flags & InstFlag.Precise;
    holder!.decorated ??= value.decorated;
  }
  return holders;
}

/** The phis of a case that another falls into are assigned before the switch, whichever way it goes. */
function isAssignedEarly({ op: row, block }: Inst): boolean {
  return (
    row === op.phi && block!.predecessors.some((from) => from.terminator!.op === op.switch && from.merge !== block)
  );
}

/** A folded value reads its operands where the statement that holds it is. */
class LiveRanges {
  private readonly positions = new Map<Inst, number>();
  private readonly uses = new Map<Inst, [Block, number][]>();
  /** By value and block, the last position at which it is needed there. */
  private readonly ends = new Map<Inst, Map<Block, number>>();

  constructor(fn: Func, folding: Folding) {
    const use = (value: Inst, block: Block, position: number): void =>
      folding.forEachName(value, (named) => addTo(this.uses, named, [block, position]));
    for (const block of fn.blocks) {
      for (const [position, inst] of [...block.insts, block.terminator!].entries()) {
        this.positions.set(inst, position);
        if (!folding.isFolded(inst)) for (const arg of inst.args) use(arg, block, position);
      }
      for (const phi of block.phis)
        for (const [index, from] of block.predecessors.entries()) use(phi.args[index]!, from, Infinity);
    }
  }

  overlap(a: Inst, b: Inst): boolean {
    const areTwins = a.op === op.phi && b.op === op.phi && a.block === b.block;
    return areTwins || this.outlives(a, b) || this.outlives(b, a);
  }

  /** Whether `value` is still needed once `other` is defined. */
  private outlives(value: Inst, other: Inst): boolean {
    const position = this.positions.get(other) ?? -1;
    if (value.block === other.block && (this.positions.get(value) ?? -1) > position) return false;
    return (this.endsOf(value).get(other.block!) ?? -1) > position;
  }

  private endsOf(value: Inst): Map<Block, number> {
    return getOrMake(this.ends, value, () => {
      const ends = new Map<Block, number>();
      const pending = [...(this.uses.get(value) ?? [])];
      for (const [block, position] of pending) {
        const known = ends.get(block);
        ends.set(block, Math.max(known ?? -1, position));
        if (known === undefined && block !== value.block)
          for (const from of block.predecessors) pending.push([from, Infinity]);
      }
      return ends;
    });
  }
}
