/**
 * Vertex shaders. A primitive (NGG) shader is told that its wave is full of vertices and has no primitives, so its
 * allocation and its primitive export fold away, and what is left is the work of one vertex.
 */

import { loadBuiltIn } from "../../../ir/built-ins.js";
import type { Inst } from "../../../ir/inst.js";
import type { Global } from "../../../ir/module.js";
import { op } from "../../../ir/ops/index.js";
import { arrayType, BOOL, F32, U32, vectorType } from "../../../ir/types.js";
import { BuiltIn, ExecutionModel } from "../../../spirv-binary/enums.js";
import { unsupported } from "../../../support/errors.js";
import { AMD_ASSUMED } from "../assumptions.js";
import { generationOf } from "../generation.js";
import { ExportTarget, exportFields } from "../isa/fields.js";
import { bit, bits, type Instruction } from "../isa/instruction.js";
import { INLINE_FLOATS, isInlineFloat, isVgpr, Operand, vgpr } from "../isa/operands.js";
import { constantOf } from "../lift/arithmetic.js";
import type { Lift, Lifter, StageSetup } from "../lift/lifter.js";
import { exportsPrimitive, graphicsUserCount, NGG_USER_DATA } from "../lift/user-data.js";
import { prepareFetch } from "./fetch.js";
import { builtInOutput, exportTo, exportVector, outputAt } from "./outputs.js";
import { writerOf } from "./register-uses.js";

/** Bits of PA_CL_VS_OUT_CNTL, after the eight that enable clip distances and the eight for cull distances. */
const OutCntl = {
  pointSize: 16,
  layer: 18,
  viewport: 19,
  killFlag: 20,
  miscVector: 21,
  lowDistances: 22,
  highDistances: 23,
} as const;

/** Of PGM_RSRC2, after the four bits that enable its buffers. */
const STREAM_OUT = 12;
const VEC4 = vectorType(F32, 4);

export function writeUserData(cx: Lifter, first: number): void {
  const { b, state } = cx;
  const count = graphicsUserCount(state, first);
  for (let index = first; index < first + count; index++) cx.write(index, b.emit(op.userData, U32, [], index));
  // What follows is the primitive mask of a fragment shader, and offsets into memory that is the lane's own here.
  cx.writeWords(first + count, [b.u32(0), b.u32(0)]);
}

function isPrimitiveShader(cx: Lifter): boolean {
  if (cx.state.ngg !== undefined || generationOf(cx.state).fetchesVertices) return cx.state.ngg ?? false;
  const value = cx.program.instructions.some(exportsPrimitive);
  cx.assume(AMD_ASSUMED.primitiveShader, value, `the code exports ${value ? "" : "no "}primitives`);
  return value;
}

function exportsOf({ program }: Lifter): ReturnType<typeof exportFields>[] {
  return program.instructions.filter(({ encoding }) => encoding === "EXP").map(exportFields);
}

/** Waves are full, which the code finds out by comparing the lane's id with their size. They wait for no others. */
function simplifyPrologue({ program, overrides, waveSize }: Lifter): void {
  const lastCount = waveSize === 64 ? "v_mbcnt_hi_u32_b32" : "v_mbcnt_lo_u32_b32";
  for (const inst of program.instructions) {
    if (inst.name === "s_barrier") overrides.set(inst, () => {});
    if (inst.name === lastCount && inst.src0 === Operand.minusOne) overrides.set(inst, countAllLanes);
  }
}

const countAllLanes: Lift = (cx, inst) => {
  const { b, waveSize } = cx;
  const added = cx.read(inst.src1);
  const count = b.add(b.emit(op.countBelow, U32, [b.u32(-1)], waveSize / 32 - 1), added);
  const isLaneId = waveSize === 64 ? added.op === op.countBelow && added.data === 0 : constantOf(added) === 0;
  cx.write(inst.dst, isLaneId ? b.bitAnd(count, waveSize - 1) : count);
};

export const VERTEX: StageSetup = {
  model: ExecutionModel.Vertex,
  start(cx) {
    const { b, module, vectors } = cx;
    const ngg = isPrimitiveShader(cx);
    if (!ngg && bit(cx.state.rsrc2 ?? 0, STREAM_OUT) && bits(cx.state.rsrc2!, 8, 4) !== 0) {
      throw unsupported("the vertex shader streams its outputs to buffers, which is not translated");
    }
    const [vertex, instance] = ngg ? [5, 8] : [0, 3];
    vectors.writeAllLanes(vgpr(vertex), loadBuiltIn(b, module, BuiltIn.VertexIndex, U32));
    vectors.writeAllLanes(vgpr(instance), loadBuiltIn(b, module, BuiltIn.InstanceIndex, U32));
    if (generationOf(cx.state).fetchesVertices) prepareFetch(cx);
    if (ngg) {
      const pointer = [0, 1].map((index) => b.emit(op.userData, U32, [], index));
      const groupInfo = b.u32(cx.waveSize << 12);
      const waveInfo = b.u32((1 << 28) | cx.waveSize);
      cx.writeWords(0, [...pointer, groupInfo, waveInfo, b.u32(0), b.u32(0)]);
      simplifyPrologue(cx);
    }
    writeUserData(cx, ngg ? NGG_USER_DATA : 0);
    cx.writeMask(Operand.execLo, cx.ballot(b.emit(op.laneExists, BOOL, [])));
    clearDistances(cx);
  },
};

/**
 * The exports after the position do not say what they hold. The first is taken for the point size, layer and
 * viewport if it lacks the y that a second distance would have, unless it is one lone distance; the rest are clip distances.
 */
function outCntl(cx: Lifter): number {
  if (cx.state.vsOutCntl !== undefined) return cx.state.vsOutCntl;
  const channels = [1, 2, 3].map(
    (slot) => exportsOf(cx).find(({ target }) => target === ExportTarget.position + slot)?.enabled ?? 0,
  );
  const isLoneDistance = channels[0] === 1 && channels[1] === 0 && !looksLikePointSize(cx);
  const misc = bit(channels[0]!, 1) || isLoneDistance ? 0 : channels.shift()!;
  const [low = 0, high = 0] = channels;
  const flags: [number, number][] = [
    [OutCntl.miscVector, misc],
    [OutCntl.pointSize, misc & 1],
    [OutCntl.layer, misc & 4],
    [OutCntl.viewport, generationOf(cx.state).viewport.word === 3 ? misc & 8 : 0],
    [OutCntl.lowDistances, low],
    [OutCntl.highDistances, high],
  ];
  const value = flags.reduce((all, [index, on]) => all | (on ? 1 << index : 0), low | (high << 4));
  cx.assume(AMD_ASSUMED.positionExports, value, "these are the channels of the exports after the position");
  return value;
}

/** A distance varies from vertex to vertex, or is negative. */
function looksLikePointSize(cx: Lifter): boolean {
  const isSecond = (inst: Instruction) =>
    inst.encoding === "EXP" && exportFields(inst).target === ExportTarget.position + 1;
  const second = cx.program.instructions.find(isSecond)!;
  const writer = writerOf(cx, exportFields(second).sources[0], second);
  if (writer?.name !== "v_mov_b32" || isVgpr(writer.src0)) return false;
  if (isInlineFloat(writer.src0)) return INLINE_FLOATS[writer.src0 - Operand.firstFloat]! > 0;
  return writer.src0 !== Operand.literal || !bit(writer.literal, 31);
}

/** `channels` has a word for each channel that is enabled. */
export function exportFromVertex(cx: Lifter, inst: Instruction, channels: (Inst | undefined)[]): void {
  const { target } = exportFields(inst);
  const slot = target - ExportTarget.position;
  if (target >= ExportTarget.parameter) {
    const parameter = target - ExportTarget.parameter;
    exportVector(cx, outputAt(cx, cx.state.paramLocations?.[parameter] ?? parameter, VEC4, "param"), channels);
  } else if (slot === 0) {
    const { b } = cx;
    const position = channels.map((word, index) => word ?? b.f32(index === 3 ? 1 : 0));
    exportVector(cx, builtInOutput(cx, BuiltIn.Position, VEC4), position);
  } else if (slot > 0 && slot < 4) {
    const cntl = outCntl(cx);
    const vectors = [OutCntl.miscVector, OutCntl.lowDistances, OutCntl.highDistances].filter((index) =>
      bit(cntl, index),
    );
    const vector = vectors[slot - 1];
    if (vector === OutCntl.miscVector) exportMisc(cx, cntl, channels);
    else if (vector !== undefined) exportDistances(cx, cntl, vector === OutCntl.lowDistances ? 0 : 4, channels);
  } else if (target !== ExportTarget.primitive && target !== ExportTarget.none) {
    throw cx.invalid(`a vertex shader has no export target ${target}`);
  }
}

function exportMisc(cx: Lifter, cntl: number, channels: (Inst | undefined)[]): void {
  const { b } = cx;
  const [size, , layer, kill] = channels;
  const { word, offset } = generationOf(cx.state).viewport;
  if (kill && bit(cntl, OutCntl.killFlag)) throw cx.unsupported("it exports a flag that kills the vertex");
  if (size && bit(cntl, OutCntl.pointSize)) exportTo(cx, builtInOutput(cx, BuiltIn.PointSize, F32), undefined, size);
  if (layer && bit(cntl, OutCntl.layer))
    exportTo(cx, builtInOutput(cx, BuiltIn.Layer, U32), undefined, b.field(layer, 0, 13));
  if (channels[word] && bit(cntl, OutCntl.viewport)) {
    exportTo(cx, builtInOutput(cx, BuiltIn.ViewportIndex, U32), undefined, b.field(channels[word], offset, 4));
  }
}

/** Where each distance that is enabled lies. Drivers enable culling for those that clip too, which adds nothing. */
function distanceOutputs(cx: Lifter, cntl: number): Map<number, [variable: Global, index: number]> {
  const clipping = bits(cntl, 0, 8);
  const kinds = [
    [BuiltIn.ClipDistance, clipping],
    [BuiltIn.CullDistance, bits(cntl, 8, 8) & ~clipping],
  ] as const;
  return new Map(
    kinds.flatMap(([builtIn, mask]) =>
      [0, 1, 2, 3, 4, 5, 6, 7]
        .filter((distance) => bit(mask, distance))
        .map((distance, index, { length }) => [distance, [builtInOutput(cx, builtIn, arrayType(F32, length)), index]]),
    ),
  );
}

/** Vulkan clips and culls by every distance that is declared, exported or not, and 0 does neither. */
function clearDistances(cx: Lifter): void {
  const { b } = cx;
  const slots = exportsOf(cx).map(({ target }) => target - ExportTarget.position);
  if (!slots.some((slot) => slot > 0 && slot < 4)) return;
  for (const [variable, index] of distanceOutputs(cx, outCntl(cx)).values()) exportTo(cx, variable, index, b.u32(0));
}

function exportDistances(cx: Lifter, cntl: number, first: number, channels: (Inst | undefined)[]): void {
  const outputs = distanceOutputs(cx, cntl);
  for (const [index, word] of channels.entries()) {
    const output = outputs.get(first + index);
    if (output && word) exportTo(cx, ...output, word);
  }
}
