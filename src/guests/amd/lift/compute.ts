/** The registers with which the hardware starts a compute wave. */

import type { Inst } from "../../../ir/inst.js";
import { annotation } from "../../../ir/module.js";
import { op } from "../../../ir/ops/index.js";
import { BOOL, U32 } from "../../../ir/types.js";
import { ExecutionMode, ExecutionModel } from "../../../spirv-binary/enums.js";
import { times } from "../../../support/lists.js";
import { generationOf } from "../generation.js";
import { bit, bits } from "../isa/instruction.js";
import { Operand, vgpr } from "../isa/operands.js";
import type { Lifter, StageSetup } from "./lifter.js";

const AXES = ["x", "y", "z"] as const;
const LDS_GRANULE = 512;

export const COMPUTE: StageSetup = {
  model: ExecutionModel.GLCompute,
  start(cx) {
    const { module, state, b } = cx;
    const rsrc2 = state.rsrc2!;
    cx.entryPoint.modes.push(annotation(ExecutionMode.LocalSize, ...state.workgroupSize!));
    const sharedBytes = state.sharedBytes ?? bits(rsrc2, 15, 9) * LDS_GRANULE;
    // A kernel states what its variables take. It is given whole granules, and its wide accesses may reach into the rest.
    module.sharedBytes = state.kernel ? Math.ceil(sharedBytes / LDS_GRANULE) * LDS_GRANULE : sharedBytes;

    const localId = state.workgroupSize!.map((size, axis) =>
      size === 1 ? b.u32(0) : b.emit(op.localId, U32, [], axis),
    );
    const groupId = AXES.map((_, axis) => b.emit(op.groupId, U32, [], axis));
    for (const [axis, id] of localId.entries()) cx.vectors.writeAllLanes(vgpr(axis), id);

    const registers = userRegisters(cx, bits(rsrc2, 1, 5));
    registers.push(...groupId.filter((_, axis) => bit(rsrc2, 7 + axis)));
    if (bit(rsrc2, 10)) registers.push(workgroupInfo(cx));
    // Private memory is the lane's own, so the wave's offset into it is 0.
    if (bit(rsrc2, 0)) registers.push(b.u32(0));
    cx.writeWords(0, registers);

    let runs = b.emit(op.laneExists, BOOL, []);
    for (const [axis, name] of cx.host.threadLimit ? AXES.entries() : []) {
      const globalId = b.add(b.mul(groupId[axis]!, state.workgroupSize![axis]!), localId[axis]!);
      runs = b.and(runs, b.ult(globalId, b.emit(op.hostWord, U32, [], `threads.${name}`)));
    }
    cx.writeMask(Operand.execLo, cx.ballot(runs));
  },
};

function userRegisters({ b, state }: Lifter, count: number): Inst[] {
  const registers = times(count, (index) => b.emit(op.userData, U32, [], index));
  // A buffer at address 0 that is swizzled by lane, which the resources pass takes for private memory.
  const privateSegment = [0, 0x80000000, 0xffffffff, generationOf(state).privateSegment];
  for (const { kind, first } of state.kernel?.registers ?? []) {
    const words = kind === "privateSegmentBuffer" ? privateSegment : kind === "flatScratchInit" ? [0, 0] : [];
    for (const [index, word] of words.entries()) registers[first + index] = b.u32(word);
  }
  return registers;
}

export function wavesOfGroup({ state, waveSize }: Lifter): number {
  return state.stage === "compute" ? Math.ceil(state.workgroupSize!.reduce((all, size) => all * size) / waveSize) : 1;
}

/** The count of waves, the wave's index, and whether it is the first. */
function workgroupInfo(cx: Lifter): Inst {
  const { b } = cx;
  const waves = wavesOfGroup(cx);
  const wave = waves === 1 ? b.u32(0) : b.emit(op.waveId, U32, []);
  return b.bitOr(b.mul(wave, generationOf(cx.state).waveIndexUnit), b.pick(b.eq(wave, 0), 2 ** 31 + waves, waves));
}
