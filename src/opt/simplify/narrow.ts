/**
 * Does in 32 bits the 64-bit arithmetic whose high word nothing reads. LLVM uses a wide instruction for plain
 * multiply-adds, with whatever lies in the next register as the addend's high word.
 *
 *   low32(pack64(a, 0) * pack64(b, 0) + pack64(c, junk))   →   a * b + c
 */
import type { Func } from "../../ir/func.js";
import type { Inst } from "../../ir/inst.js";
import { OpSet } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import { rewriteOps } from "../../ir/rewrite.js";
import { U32, U64 } from "../../ir/types.js";
import { byteTable } from "../../support/tables.js";

/** Their low word depends only on their operands' low words. */
const NARROWABLE = new OpSet([op.iadd, op.isub, op.imul]);
const isNarrowable = (inst: Inst): boolean => inst.type === U64 && NARROWABLE.has(inst.op);

/** Returns whether it changed anything. The function must be free of dead code. */
export function narrowArithmetic(fn: Func): boolean {
  if (!fn.withOp(op.low32).some(({ args }) => isNarrowable(args[0]!))) return false;

  const highIsRead = byteTable(fn.idBound);
  const readWhole = ({ args }: Inst): void => {
    for (let i = 0; i < args.length; i++) highIsRead[args[i]!.id] = 1;
  };
  for (const block of fn.blocks) block.phis.forEach(readWhole);
  let found = false;
  for (let id = fn.blocks.length - 1; id >= 0; id--) {
    const { insts, terminator } = fn.blocks[id]!;
    readWhole(terminator!);
    for (let at = insts.length - 1; at >= 0; at--) {
      const inst = insts[at]!;
      if (isNarrowable(inst) && !highIsRead[inst.id]) found = true;
      else if (inst.op !== op.low32) readWhole(inst);
    }
  }
  if (!found) return false;
  rewriteOps(fn, NARROWABLE, (inst, b) => {
    if (!isNarrowable(inst) || highIsRead[inst.id]) return undefined;
    return b.pack64(b.op(inst.op, b.low32(inst.args[0]!), b.low32(inst.args[1]!)), fn.undef(U32));
  });
  return true;
}
