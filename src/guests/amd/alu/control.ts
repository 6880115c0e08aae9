/** Program control that is not a branch: the program counter, barriers and hardware registers. */

import { componentsOf } from "../../../ir/guest.js";
import type { Inst } from "../../../ir/inst.js";
import { APERTURE } from "../../../ir/ops/guest-memory.js";
import { op } from "../../../ir/ops/index.js";
import { U32, vectorType } from "../../../ir/types.js";
import { Scope } from "../../../spirv-binary/enums.js";
import { AMD_ASSUMED } from "../assumptions.js";
import { VSKIP } from "../flow/vector-skips.js";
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
  if (register === HardwareRegister.status) return status(cx);
  if (register === HardwareRegister.ldsAllocation) return cx.b.u32(Math.ceil(cx.module.sharedBytes / 256) << 12);
  if (register === HardwareRegister.pixelOrder) throw cx.unsupported("it reads the state of primitive-ordered shading");
  cx.assume(AMD_ASSUMED.hardwareRegister, 0, `the code reads hardware register ${register}, which no host has`);
  return cx.b.u32(0);
}

/** A valid wave, with no privilege and no debugger. */
function status(cx: Lifter): Inst {
  const flags = [
    [Operand.scc, 0],
    [Operand.execz, 9],
    [Operand.vccz, 10],
  ] as const;
  return flags.reduce((all, [flag, index]) => cx.b.bitOr(all, cx.b.shl(cx.read(flag), index)), cx.b.u32(1 << 16));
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
  if (register === HardwareRegister.pixelOrder) throw cx.unsupported("it starts primitive-ordered shading");
  // The others serve a trap handler, or say where the guest keeps private memory, which here is the lane's own.
  if (register !== HardwareRegister.mode) return;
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
  s_setvskip(cx, { src0, src1 }) {
    setMode(cx, cx.b.lshr(cx.read(src0), cx.b.bitAnd(cx.read(src1), 31)), VSKIP, 1);
  },
  s_round_mode: (cx, inst) => setMode(cx, cx.b.u32(inst.simm16), 0, 4),
  s_denorm_mode: (cx, inst) => setMode(cx, cx.b.u32(inst.simm16), 4, 4),
};

export function controlLift({ name }: Opcode): Lift | undefined {
  return LIFTS[name];
}
