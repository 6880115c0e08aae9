import type { Loop } from "../../analysis/loops.js";
import { shapeOf } from "../../analysis/shape.js";
import type { Func } from "../../ir/func.js";
import type { Block, Inst } from "../../ir/inst.js";
import { Effect } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";

/** Returns whether it found one. `simplify` then folds the loop away. The blocks must be in reverse postorder. */
export function removeWaterfalls(fn: Func): boolean {
  if (!fn.mayHave(op.readFirstLane)) return false;
  const loops = shapeOf(fn).loops;
  const bodies = new Map<Loop, Block[]>(loops.all.map((loop) => [loop, []]));
  for (const block of fn.blocks) {
    const loop = loops.of(block);
    if (loop !== null) bodies.get(loop)!.push(block);
  }
  for (const loop of loops.all) if (loop.parent !== null) bodies.delete(loop.parent);

  let found = false;
  for (const [loop, blocks] of bodies) {
    for (const read of waitedFor(loop, blocks)) {
      read.forward = read.args[0]!;
      found = true;
    }
  }
  return found;
}

/** The reads whose match with the lane's own value is the one way out of a loop that does nothing else. */
function waitedFor(loop: Loop, blocks: readonly Block[]): Inst[] {
  const writes = (block: Block): boolean => block.insts.some((inst) => inst.op.effects & Effect.Writes);
  if (loop.header.phis.length > 0 || blocks.some(writes)) return [];
  const tests = blocks.filter((block) => block.successors.length > 1);
  const exit = tests[0];
  if (tests.length !== 1 || exit!.terminator!.op !== op.branch) return [];
  const matched: Inst[] = [];
  const leavesWhenTrue = !blocks.includes(exit!.successors[0]!);
  return isMatch(exit!.terminator!.args[0]!, leavesWhenTrue, matched) ? matched : [];
}

/** Whether `condition` has this truth exactly where some reads, which it lists, gave the lane's own values. */
function isMatch(condition: Inst, truth: boolean, matched: Inst[]): boolean {
  const [a, b] = condition.args as [Inst, Inst];
  if (condition.op === op.not) return isMatch(a, !truth, matched);
  if (condition.op === (truth ? op.and : op.or)) return isMatch(a, truth, matched) && isMatch(b, truth, matched);
  return condition.op === (truth ? op.ieq : op.ine) && (isReadOf(a, b, matched) || isReadOf(b, a, matched));
}

function isReadOf(read: Inst, own: Inst, matched: Inst[]): boolean {
  if (read === own) return true;
  if (read.op === op.pack64) {
    const halves = own.op === op.pack64 ? own.args : null;
    return read.args.every((word, at) => {
      const source = word.args[0];
      const isHalf = source?.op === (at ? op.high32 : op.low32) && source.args[0] === own;
      return isReadOf(word, isHalf ? source : (halves?.[at] ?? own), matched);
    });
  }
  if (read.op !== op.readFirstLane || read.args[0] !== own) return false;
  matched.push(read);
  return true;
}
