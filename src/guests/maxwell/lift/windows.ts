/** Generic addresses, which reach shared and local memory through windows that the engine's registers place. */
import { assume } from "../../../host/assumptions.js";
import type { Inst } from "../../../ir/inst.js";
import { APERTURE } from "../../../ir/ops/guest-memory.js";
import { op } from "../../../ir/ops/index.js";
import { MAXWELL_ASSUMED } from "../assumptions.js";
import type { Instruction } from "../isa/instruction.js";
import { LOCAL_WINDOW_BYTES, localHighBytesOf } from "../stages/modes.js";
import type { Context } from "./context.js";

const GENERIC = ["LD", "ST", "ATOM", "RED"];

/** The high part of local memory comes first in the array, so that addresses wrap from its end to the low part. */
export function localOffset({ b, shader }: Context, address: Inst): Inst {
  const high = localHighBytesOf(shader);
  return high > 0 ? b.op(op.bitAnd, b.op(op.iadd, address, b.u32(high)), b.u32(LOCAL_WINDOW_BYTES - 1)) : address;
}

/**
 * The same place as a flat address, or undefined where it is global. Atomics have no global form, so they count as
 * generic only in code that has other generic accesses.
 */
export function throughWindows(cx: Context, { mnemonic }: Instruction, address: Inst): Inst | undefined {
  if (!GENERIC.includes(mnemonic) || !(cx.uses("LD") || cx.uses("ST"))) return undefined;
  const { b, module, shader } = cx;
  const { state, header, assumptions } = shader;
  const windows = [
    ["sharedWindow", APERTURE.shared, module.sharedBytes || state.sharedBytes],
    ["localWindow", APERTURE.scratch, module.scratchBytes || state.localBytes || header?.localBytes],
  ] as const;
  let flat: Inst | undefined;
  for (const [field, aperture, bytes] of windows) {
    if (!bytes) continue;
    const start = state[field];
    if (start === undefined) {
      assume(assumptions, { ...MAXWELL_ASSUMED.windows, field }, null, "the code has generic loads or stores");
      continue;
    }
    const within = b.op(op.isub, address, b.u64(start));
    const offset = field === "localWindow" ? localOffset(cx, b.low32(within)) : b.low32(within);
    flat = b.select(
      b.op(op.ult, within, b.u64(LOCAL_WINDOW_BYTES)),
      b.pack64(offset, b.u32(aperture)),
      flat ?? address,
    );
    module[field === "localWindow" ? "scratchBytes" : "sharedBytes"] = bytes;
  }
  return flat;
}
