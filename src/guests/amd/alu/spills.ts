/** The steps that flow recovery puts in place of a compiler's spill code. */

import type { Reload, WaveMoves } from "../flow/graph.js";
import { Operand } from "../isa/operands.js";
import type { Lifter } from "../lift/lifter.js";

export function liftReload(cx: Lifter, { to, from, lane }: Reload): void {
  cx.write(to, cx.vectors.readSpill(from, lane));
}

export function liftWaveMoves(cx: Lifter, { opener, moves }: WaveMoves): void {
  const { b, vectors } = cx;
  cx.instruction = opener;
  const exec = cx.readMask(Operand.execLo);
  cx.writeMask(opener.dst, exec);
  cx.scalars.writeScc(() => (opener.name.startsWith("s_or") ? b.bool(true) : b.ne(b.bitNot(exec), 0)));
  for (const { to, from, inactiveOnly, spilledLanes } of moves) {
    const value = vectors.readAllLanes(from);
    const kept = inactiveOnly ? vectors.read(to) : undefined;
    vectors.writeWhere(to, b.bool(true), value);
    if (kept !== undefined) vectors.write(to, kept);
    for (const lane of spilledLanes) vectors.writeSpill(to, lane, vectors.readSpill(from, lane));
  }
}
