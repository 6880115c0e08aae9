/** Program control that is not a branch: the program counter, barriers and hardware registers. */

import { APERTURE } from "../../../ir/ops/guest-memory.js";
import { op } from "../../../ir/ops/index.js";
import { U32 } from "../../../ir/types.js";
import { bits, type Instruction } from "../isa/instruction.js";
import type { Opcode } from "../isa/opcode.js";
import type { Lift, Lifter } from "../lift/lifter.js";
import { initialMode } from "./float-mode.js";

const HardwareRegister = { mode: 1, memoryBases: 15, flatScratchLow: 20, flatScratchHigh: 21 } as const;

const saveProgramCounter: Lift = (cx, inst) => cx.write64(inst.dst, cx.codeAddress(inst.end));

function hardwareField({ simm16 }: Instruction): { register: number; offset: number; count: number } {
  const offset = bits(simm16, 6, 5);
  return { register: bits(simm16, 0, 6), offset, count: Math.min(bits(simm16, 11, 5) + 1, 32 - offset) };
}

const getRegister: Lift = (cx, inst) => {
  const { register, offset, count } = hardwareField(inst);
  cx.write(inst.dst, cx.b.field(cx.b.u32(hardwareValue(cx, register)), offset, count));
};

function hardwareValue(cx: Lifter, register: number): number {
  if (register === HardwareRegister.mode) return initialMode(cx);
  if (register === HardwareRegister.memoryBases) return APERTURE.shared | (APERTURE.scratch >>> 16);
  throw cx.unsupported(`hardware register ${register} describes the guest's GPU, not the shader`);
}

const setRegister: Lift = (cx, inst) => {
  const { register, offset } = hardwareField(inst);
  if (register === HardwareRegister.flatScratchLow || register === HardwareRegister.flatScratchHigh) return;
  if (register === HardwareRegister.mode && offset >= 4) return;
  throw cx.unsupported(`hardware register ${register} controls the guest's GPU, not the shader`);
};

const LIFTS: Record<string, Lift> = {
  s_getpc_b64: saveProgramCounter,
  // Flow recovery has inlined the callee, so only the return address is left.
  s_swappc_b64: saveProgramCounter,
  s_call_b64: saveProgramCounter,
  s_barrier: ({ b }) => void b.op(op.waveBarrier),
  s_get_waveid_in_workgroup: (cx, inst) => cx.write(bits(inst.word0, 6, 7), cx.b.emit(op.waveId, U32, [])),
  s_getreg_b32: getRegister,
  s_setreg_b32: setRegister,
  s_setreg_imm32_b32: setRegister,
  s_denorm_mode: () => {},
};

export function controlLift({ name }: Opcode): Lift | undefined {
  return LIFTS[name];
}
