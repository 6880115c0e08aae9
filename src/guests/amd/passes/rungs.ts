/**
 * GCN has no DPP, so each rung of a scan runs under a constant EXEC, which the lanes pass makes a branch. As a choice,
 * the search for scans can follow it.
 *
 *   if (lane & 1) x += permute(x)   →   x = select(lane & 1, x + permute(x), x)
 */
import { Builder } from "../../../ir/builder.js";
import type { Func } from "../../../ir/func.js";
import type { Block, Inst } from "../../../ir/inst.js";
import { op } from "../../../ir/ops/index.js";
import { simplify } from "../../../opt/simplify/index.js";
import { laneTruths, OPERATIONS } from "../../../simt/waves/scans.js";

const crosses = ({ op: opcode }: Inst): boolean => opcode === op.permute || opcode === op.readLane;

/** One operation on another lane's value, or only a move of that. */
function isRung({ insts: [first, second], predecessors, successors: [join, other] }: Block): boolean {
  if (second || other || predecessors.length !== 1 || join?.predecessors.length !== 2) return false;
  return first
    ? OPERATIONS.has(first.op) && first.args.some(crosses)
    : join.phis.some(({ args }) => args.some(crosses));
}

export function flattenRungs(fn: Func, waveSize: number): void {
  const b = new Builder(fn);
  let changed = false;
  for (const arm of fn.blocks.filter(isRung)) {
    const [head, join] = [arm.predecessors[0]!, arm.successors[0]!];
    const [condition] = head.terminator!.args;
    if (head.terminator!.op !== op.branch || !head.successors.includes(join) || !laneTruths(condition!, waveSize))
      continue;
    b.block = head;
    for (const inst of arm.insts.splice(0)) b.append(inst);
    const ifSet = join.predecessors.indexOf(head.successors[0] === arm ? arm : head);
    for (const { args } of join.phis) args.fill(b.select(condition!, args[ifSet]!, args[1 - ifSet]!));
    changed = true;
  }
  if (changed) simplify(fn);
}
