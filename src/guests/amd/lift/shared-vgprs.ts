/**
 * In wave64, the VGPRs past a wave's own have only 32 lanes, which both halves of the wave see. Compilers pass values
 * between the halves through them, since `ds_bpermute` stays within one.
 */

import { assumption } from "../../../host/assumptions.js";
import type { Builder } from "../../../ir/builder.js";
import type { Inst } from "../../../ir/inst.js";
import { op } from "../../../ir/ops/index.js";
import { times } from "../../../support/lists.js";
import { AMD_ASSUMED } from "../assumptions.js";
import { bits, type Instruction } from "../isa/instruction.js";
import { vgpr } from "../isa/operands.js";
import { writtenRegisters } from "../isa/writes.js";
import type { AmdState } from "../state.js";
import type { Inferred } from "./infer.js";

const OWN_GRANULE = 4;
const SHARED_GRANULE = 8;

function endOfOwn(rsrc1: number): number {
  return vgpr((bits(rsrc1, 0, 6) + 1) * OWN_GRANULE);
}

/** The operand number of the first shared VGPR, or infinity. */
export function firstSharedVgpr({ waveSize, rsrc1, rsrc3 = 0 }: AmdState): number {
  return waveSize === 64 && rsrc1 !== undefined && bits(rsrc3, 0, 4) > 0 ? endOfOwn(rsrc1) : Number.POSITIVE_INFINITY;
}

/** A register past the count in PGM_RSRC1 may just be a careless state, so it takes a permute into one as well. */
export function inferSharedVgprs(
  code: readonly Instruction[],
  { waveSize, rsrc1 }: AmdState,
): Inferred<number> | undefined {
  if (waveSize !== 64 || rsrc1 === undefined) return undefined;
  const permutesIntoOne = code.some((inst) => {
    const beyond = inst.name === "ds_bpermute_b32" ? writtenRegisters(inst, 64)[0]!.first - endOfOwn(rsrc1) : -1;
    return beyond >= 0 && beyond < SHARED_GRANULE;
  });
  if (!permutesIntoOne) return undefined;
  return assumption(
    AMD_ASSUMED.sharedVgprs,
    1,
    "the code permutes into a VGPR past those of rsrc1, as into a shared one",
  );
}

/** A shared register after the lanes where `writes` holds have written `value`. The high half comes last. */
export function afterSharedWrite(b: Builder, old: Inst, value: Inst, writes: Inst): Inst {
  return [0, 32].reduce((before, half) => {
    const sources = times(64, (lane) => (lane & 31) | half);
    const fromHalf = (own: Inst): Inst => b.emit(op.permute, own.type, [own], sources);
    return b.select(fromHalf(writes), fromHalf(value), before);
  }, old);
}
