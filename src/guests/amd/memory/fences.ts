/** What compilers build fences from: a wait for earlier stores releases, and invalidating a cache acquires. */

import { op } from "../../../ir/ops/index.js";
import { VOID } from "../../../ir/types.js";
import { Scope } from "../../../spirv-binary/enums.js";
import { type Opcode, Trait } from "../isa/opcode.js";
import type { Lift } from "../lift/lifter.js";
import { shaderOrder } from "./order.js";

const FENCES = ["s_waitcnt_vscnt", "s_dcache_wb", "buffer_gl0_inv", "buffer_gl1_inv", "s_gl1_inv", "s_dcache_inv"];
const GFX7_FENCES = ["buffer_wbinvl1", "buffer_wbinvl1_vol", "s_dcache_inv_vol"];

const fence: Lift = (cx) => {
  const isLocal = cx.state.stage === "compute" && !shaderOrder(cx).reachesDevice;
  cx.b.emit(op.memoryFence, VOID, [cx.active], isLocal ? Scope.Workgroup : Scope.Device);
};

export function fenceLift({ name, traits }: Opcode): Lift | undefined {
  return FENCES.includes(name) || GFX7_FENCES.includes(name) || traits & Trait.release ? fence : undefined;
}
