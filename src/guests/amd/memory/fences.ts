/** What compilers build fences from: a wait for earlier stores releases, and invalidating a cache acquires. */

import { op } from "../../../ir/ops/index.js";
import { VOID } from "../../../ir/types.js";
import { Scope } from "../../../spirv-binary/enums.js";
import { type Opcode, Trait } from "../isa/opcode.js";
import type { Lift, Lifter } from "../lift/lifter.js";

/** Code that talks to other workgroups has atomics, or invalidates the cache that it shares with them. */
function scopeOf({ program, state }: Lifter): number {
  const crosses = program.instructions.some(
    ({ name, opcode }) => name === "buffer_gl1_inv" || opcode.traits & Trait.atomic,
  );
  return crosses || state.stage !== "compute" ? Scope.Device : Scope.Workgroup;
}

const fence: Lift = (cx) => void cx.b.emit(op.memoryFence, VOID, [cx.active], cx.once(scopeOf));

export function fenceLift({ name }: Opcode): Lift | undefined {
  return name === "s_waitcnt_vscnt" || name === "buffer_gl0_inv" || name === "buffer_gl1_inv" ? fence : undefined;
}
