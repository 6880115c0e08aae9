/** Special registers, and the instructions that only steer the hardware. */

import { ASSUMED, assume } from "../../../host/assumptions.js";
import type { Func } from "../../../ir/func.js";
import type { Inst } from "../../../ir/inst.js";
import { op } from "../../../ir/ops/index.js";
import { BOOL, U32, vectorType } from "../../../ir/types.js";
import { BuiltIn, Scope } from "../../../spirv-binary/enums.js";
import { unsupported } from "../../../support/errors.js";
import { MAXWELL_ASSUMED } from "../assumptions.js";
import { specialRegisterName } from "../isa/choices.js";
import type { Instruction } from "../isa/instruction.js";
import { maxwellOp } from "../ops.js";
import { FOREIGN } from "../program.js";
import { LOCAL_WINDOW_BYTES, localHighBytesOf, workgroupSizeOf } from "../stages/modes.js";
import type { Context, Lifts } from "./context.js";
import { WARP_SIZE } from "./warp.js";

type Reading = (cx: Context) => Inst;

function groupId(axis: number): Reading {
  return ({ b }) => b.emit(op.groupId, U32, [], axis);
}

/** An axis of one thread needs no id. */
function threadId(axis: number): Reading {
  return ({ b, shader }) => (workgroupSizeOf(shader)[axis] === 1 ? b.u32(0) : b.emit(op.localId, U32, [], axis));
}

const invocationId: Reading = ({ attributes }) => attributes.builtIn(BuiltIn.InvocationId, U32);

/** Control shaders find a vertex from their lane, so each patch is taken to start its warp. */
const laneId: Reading = (cx) => (cx.stage === "tess-control" ? invocationId(cx) : cx.b.emit(op.laneId, U32, []));

function laneMask(atLaneZero: number, inverted: boolean): Reading {
  return (cx) => {
    const mask = cx.b.op(op.shl, cx.b.u32(atLaneZero), laneId(cx));
    return inverted ? cx.b.op(op.bitNot, mask) : mask;
  };
}

/** The input primitive's vertices, in one byte. */
function vertexCount(shift: number): Reading {
  return ({ b, attributes, stage }) => {
    const tessellates = stage === "tess-control" || stage === "tess-evaluation";
    const count = tessellates ? attributes.builtIn(BuiltIn.PatchVertices, U32) : b.u32(attributes.inputVertices ?? 1);
    return b.op(op.shl, count, b.u32(shift));
  };
}

/** The host's clock stands in for each of the guest's, whatever their rates. */
function clock(word: number): Reading {
  return ({ b }) => b.extract(b.emit(op.readClock, vectorType(U32, 2), [b.u32(Scope.Subgroup)]), word);
}

/** The GM20B has two multiprocessors of 64 warps. Their counts lie where `VIRTID` has the thread's own. */
const CONFIGURATION = (2 << 20) | (64 << 8) | WARP_SIZE;

/** The lane and, from bit 8, the warp. Every workgroup is taken to have the first multiprocessor to itself. */
const placeInChip: Reading = (cx) => {
  const { b, shader } = cx;
  assume(shader.assumptions, MAXWELL_ASSUMED.multiprocessor, 0, "the code reads SR_VIRTID");
  if (cx.stage !== "compute") return laneId(cx);
  const size = workgroupSizeOf(shader);
  const index = [2, 1, 0].reduce(
    (outer, axis) => b.op(op.iadd, b.op(op.imul, outer, b.u32(size[axis]!)), threadId(axis)(cx)),
    b.u32(0),
  );
  const warp = b.op(op.shl, b.op(op.lshr, index, b.u32(Math.log2(WARP_SIZE))), b.u32(8));
  return b.op(op.bitOr, warp, b.op(op.bitAnd, index, b.u32(WARP_SIZE - 1)));
};

/** These tell of counters, errors, modes and partitions of the chip, none of which a game's driver turns on. */
const IDLE = /^(ZERO|AFFINITY|PM\d|PM_HI\d|MACHINE_ID_\d|DIRECTCBEWRITE\w+|\w+ERRORSTATUS)$/;

const SPECIAL_REGISTERS: Readonly<Record<string, Reading>> = {
  LANEID: laneId,
  VIRTID: placeInChip,
  VIRTCFG: ({ b }) => b.u32(CONFIGURATION),
  SMEMSZ: ({ b, module, shader: { state, assumptions } }) =>
    b.u32(
      state.sharedBytes ?? assume(assumptions, ASSUMED.sharedBytes, module.sharedBytes, "the code reads SR_SMEMSZ"),
    ),
  LMEMLOSZ: ({ b, module, shader }) => {
    const row = { ...ASSUMED.privateBytes, field: "localBytes" };
    const given = shader.state.localBytes ?? shader.header?.localBytes;
    const bytes = given ?? assume(shader.assumptions, row, module.scratchBytes, "the code reads SR_LMEMLOSZ");
    return b.u32(bytes - localHighBytesOf(shader));
  },
  LMEMHIOFF: ({ b, shader }) => b.u32(LOCAL_WINDOW_BYTES - localHighBytesOf(shader)),
  EQMASK: laneMask(1, false),
  GEMASK: laneMask(-1, false),
  GTMASK: laneMask(-2, false),
  LTMASK: laneMask(-1, true),
  LEMASK: laneMask(-2, true),
  "TID.X": threadId(0),
  "TID.Y": threadId(1),
  "TID.Z": threadId(2),
  TID: (cx) =>
    [0, 16, 26]
      .map((shift, axis) => cx.b.op(op.shl, threadId(axis)(cx), cx.b.u32(shift)))
      .reduce((low, high) => cx.b.op(op.bitOr, low, high)),
  NTID: ({ b, shader }) => b.u32(workgroupSizeOf(shader).reduce((product, size) => product * size)),
  "CTAID.X": groupId(0),
  "CTAID.Y": groupId(1),
  "CTAID.Z": groupId(2),
  CLOCK: clock(0),
  CLOCKLO: clock(0),
  CLOCKHI: clock(1),
  GLOBALTIMERLO: clock(0),
  GLOBALTIMERHI: clock(1),
  INVOCATION_ID: invocationId,
  // The primitive's place in its warp, in the low byte, is 0: a vertex's handle is then its index.
  INVOCATION_INFO: vertexCount(16),
  PRIM_TYPE: vertexCount(8),
  Y_DIRECTION: ({ b, shader: { state, assumptions } }) =>
    b.f32(
      (state.negateY ?? assume(assumptions, MAXWELL_ASSUMED.negateY, false, "the code reads SR_Y_DIRECTION")) ? -1 : 1,
    ),
  WSCALEFACTOR_XY: ({ b }) => b.f32(1),
  WSCALEFACTOR_Z: ({ b }) => b.f32(1),
  THREAD_KILL: ({ b, attributes, stage, killed }) => {
    if (stage !== "fragment") return b.u32(0);
    return b.select(b.or(attributes.builtIn(BuiltIn.HelperInvocation, BOOL), b.getVar(killed)), b.u32(-1), b.u32(0));
  },
};

function readSpecialRegister(cx: Context, instruction: Instruction): void {
  const { b } = cx;
  const { register } = instruction.operands[1]!;
  const name = specialRegisterName(register);
  const value = IDLE.test(name) ? b.u32(0) : SPECIAL_REGISTERS[name]?.(cx);
  cx.setResult(instruction, value ?? b.emit(maxwellOp.unknownRegister, U32, [], register));
}

/** To be called once dead code is gone. */
export function refuseUnknownRegisters(fn: Func): void {
  const [read] = fn.withOp(maxwellOp.unknownRegister);
  if (!read) return;
  const name = specialRegisterName(maxwellOp.unknownRegister.of(read));
  throw unsupported(`this S2R cannot be translated: the host has nothing like SR_${name}`, {
    offset: read.offset,
    instruction: "S2R",
  });
}

function ownAddress(cx: Context, instruction: Instruction): void {
  const { program, assumptions } = cx.shader;
  const { offset } = instruction;
  const base = offset >= FOREIGN ? -FOREIGN : program.ownAddress(assumptions, "the code has LEPC");
  cx.setResult(instruction, cx.b.u32(base + offset));
}

/** Scheduling, caches and interrupts are the host's own business. */
function nothing(): void {}

export const systemLifts: Lifts = {
  S2R: readSpecialRegister,
  CS2R: readSpecialRegister,
  LEPC: ownAddress,
  NOP: nothing,
  DEPBAR: nothing,
  IDE: nothing,
  // Local memory is the thread's own, and no shader can write what it samples.
  CCTLL: nothing,
  CCTLT: nothing,
  // These wake a quad's helper threads for a while. The host's helpers never sleep.
  SAM: nothing,
  RAM: nothing,
};
