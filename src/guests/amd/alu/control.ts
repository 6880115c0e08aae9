/** Program control that is not a branch: the program counter, barriers and hardware registers. */

import { componentsOf } from "../../../ir/guest.js";
import type { Inst } from "../../../ir/inst.js";
import { APERTURE } from "../../../ir/ops/guest-memory.js";
import { op } from "../../../ir/ops/index.js";
import { U32, vectorType } from "../../../ir/types.js";
import { Scope } from "../../../spirv-binary/enums.js";
import { HardwareRegister, hardwareField, scalarMemoryFields } from "../isa/fields.js";
import type { Opcode } from "../isa/opcode.js";
import { Operand } from "../isa/operands.js";
import { constantOf } from "../lift/arithmetic.js";
import type { Lift, Lifter } from "../lift/lifter.js";
import { MODE } from "../lift/scalar-registers.js";
import { initialMode } from "./float-mode.js";

/** DX10_CLAMP and IEEE, which are taken from the state once and for all. */
const FIXED_MODE_BITS = 0x300;

const CYCLE_BITS = 20;

const saveProgramCounter: Lift = (cx, inst) => cx.write64(inst.dst, cx.codeAddress(inst.end));

/** The host's clock stands in for each of the guest's, whatever their rates. */
function clock({ b }: Lifter): Inst[] {
  return componentsOf(b, b.emit(op.readClock, vectorType(U32, 2), [b.u32(Scope.Subgroup)]));
}

const readTime: Lift = (cx, inst) => cx.writeWords(scalarMemoryFields(inst).data, clock(cx));

function readHardware(cx: Lifter, register: number): Inst {
  if (register === HardwareRegister.mode) return cx.scalars.read(MODE);
  if (register === HardwareRegister.shaderCycles) return cx.b.field(clock(cx)[0]!, 0, CYCLE_BITS);
  if (register === HardwareRegister.memoryBases) return cx.b.u32(APERTURE.shared | (APERTURE.scratch >>> 16));
  throw cx.unsupported(`hardware register ${register} describes the guest's GPU, not the shader`);
}

const getRegister: Lift = (cx, inst) => {
  const { register, offset, count } = hardwareField(inst);
  cx.write(inst.dst, cx.b.field(readHardware(cx, register), offset, count));
};

function setMode(cx: Lifter, value: Inst, offset: number, count: number): void {
  const known = constantOf(value);
  const touched = ((2 ** count - 1) << offset) & FIXED_MODE_BITS;
  if (known !== undefined && ((known << offset) ^ initialMode(cx)) & touched) {
    throw cx.unsupported("it changes how NaNs are clamped and compared in the middle of the shader");
  }
  cx.scalars.write(MODE, cx.b.insert(cx.scalars.read(MODE), value, offset, count));
}

const setRegister: Lift = (cx, inst) => {
  const { register, offset, count } = hardwareField(inst);
  // Private memory is the lane's own, wherever the guest keeps it.
  if (register === HardwareRegister.flatScratchLow || register === HardwareRegister.flatScratchHigh) return;
  if (register !== HardwareRegister.mode) {
    throw cx.unsupported(`hardware register ${register} controls the guest's GPU, not the shader`);
  }
  setMode(cx, cx.read(inst.name === "s_setreg_b32" ? inst.src0 : Operand.literal), offset, count);
};

const LIFTS: Record<string, Lift> = {
  s_getpc_b64: saveProgramCounter,
  // Flow recovery has inlined the callee, so only the return address is left.
  s_swappc_b64: saveProgramCounter,
  s_call_b64: saveProgramCounter,
  s_barrier: ({ b }) => void b.op(op.waveBarrier),
  s_get_waveid_in_workgroup: (cx, inst) => cx.write(scalarMemoryFields(inst).data, cx.b.emit(op.waveId, U32, [])),
  s_memtime: readTime,
  s_memrealtime: readTime,
  s_getreg_b32: getRegister,
  s_setreg_b32: setRegister,
  s_setreg_imm32_b32: setRegister,
  s_round_mode: (cx, inst) => setMode(cx, cx.b.u32(inst.simm16), 0, 4),
  s_denorm_mode: (cx, inst) => setMode(cx, cx.b.u32(inst.simm16), 4, 4),
};

export function controlLift({ name }: Opcode): Lift | undefined {
  return LIFTS[name];
}
