/** Measures, with one small shader, what a device does with floats where Vulkan leaves it free. */

import type { HostFeatures } from "../../host/options.js";
import { Builder } from "../../ir/builder.js";
import { Func } from "../../ir/func.js";
import { type Inst, InstFlag } from "../../ir/inst.js";
import { annotation, Module } from "../../ir/module.js";
import type { Op } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import { F32, U32 } from "../../ir/types.js";
import { arrayBlock } from "../../resources/bindings.js";
import { Decoration, ExecutionMode, ExecutionModel, StorageClass } from "../../spirv-binary/enums.js";
import { bytesOf, wordsOf } from "../../support/bytes.js";
import { emitSpirv } from "../../targets/spirv/emit.js";
import type { Device } from "../device.js";

type Measured = Pick<HostFeatures, "fusedFma" | "flushesDenormals" | "roundsToNearest" | "saturatingConversions">;

/** An operation, its operands, and the bits that it gives on a device that has the feature. */
type Probe = readonly [row: Op, operands: readonly number[], bits: number];

const DENORMAL = 2 ** -140;
const LEAST_NORMAL = 2 ** -126;

export const PROBES: Readonly<Record<keyof Measured, readonly Probe[]>> = {
  // The product needs 25 bits. Less its rounded value, 2^-24 is left only where it was not rounded.
  fusedFma: [[op.fma, [1 + 2 ** -12, 1 + 2 ** -12, -(1 + 2 ** -11)], 0x33800000]],
  // Of each operation, once for an operand and once for the result.
  flushesDenormals: [
    [op.fmul, [DENORMAL, 2 ** 24], 0],
    [op.fmul, [LEAST_NORMAL, 0.5], 0],
    [op.fadd, [DENORMAL, LEAST_NORMAL], 0x00800000],
    [op.fadd, [1.5 * LEAST_NORMAL, -LEAST_NORMAL], 0],
    [op.fma, [DENORMAL, 2 ** 24, 0], 0],
    [op.fma, [LEAST_NORMAL, 0.5, 0], 0],
  ],
  // Each result lies more than half way to the next float, but for the last, which is a tie.
  roundsToNearest: [
    [op.fadd, [1, 3 * 2 ** -25], 0x3f800001],
    [op.fadd, [-1, -3 * 2 ** -25], 0xbf800001],
    [op.fmul, [1 + 2 ** -23, 1.5 + 2 ** -23], 0x3fc00003],
    [op.fma, [1, 1, 3 * 2 ** -25], 0x3f800001],
    [op.fadd, [1, 2 ** -24], 0x3f800000],
  ],
  saturatingConversions: [
    [op.ftou, [-2], 0],
    [op.ftou, [2 ** 32], 0xffffffff],
    [op.ftou, [Number.POSITIVE_INFINITY], 0xffffffff],
    [op.ftou, [Number.NEGATIVE_INFINITY], 0],
    [op.ftou, [Number.NaN], 0],
    [op.ftos, [2 ** 31], 0x7fffffff],
    [op.ftos, [-(2 ** 32)], 0x80000000],
    [op.ftos, [Number.POSITIVE_INFINITY], 0x7fffffff],
    [op.ftos, [Number.NEGATIVE_INFINITY], 0x80000000],
    [op.ftos, [Number.NaN], 0],
  ],
};

const ALL = Object.values(PROBES).flat();
/** The words of the buffer for each probe: its operands, of which the first makes way for the result. */
export const STRIDE = 3;

export function probeOperands(): Uint8Array {
  const operands = new Float32Array(STRIDE * ALL.length);
  for (const [index, [, values]] of ALL.entries()) operands.set(values, STRIDE * index);
  return bytesOf(operands);
}

/** `keepsSpecials` asks for signed zeros, infinities and NaNs, as recompiled shaders will. */
export function measureFloats(device: Device, keepsSpecials: boolean): Measured {
  const buffer = device.createBuffer(probeOperands());
  const prepared = device.prepareDispatch({
    shader: { stage: "compute", spirv: probeShader(keepsSpecials) },
    bindings: [{ set: 0, binding: 0, descriptors: [{ kind: "storage-buffer", buffer }] }],
    groups: [1, 1, 1],
  });
  prepared.run();
  const results = wordsOf(buffer.read());
  prepared.destroy();
  buffer.destroy();
  const holds = (probe: Probe): boolean => results[STRIDE * ALL.indexOf(probe)] === probe[2];
  return Object.fromEntries(Object.entries(PROBES).map(([name, probes]) => [name, probes.every(holds)])) as Measured;
}

export function probeShader(keepsSpecials: boolean): Uint32Array {
  const module = new Module();
  const b = new Builder(new Func("main"));
  const slot = [annotation(Decoration.DescriptorSet, 0), annotation(Decoration.Binding, 0)];
  const data = module.addVariable(StorageClass.StorageBuffer, arrayBlock(U32, 4, null), "data", slot);
  for (const [index, [row, operands]] of ALL.entries()) {
    const word = (at: number): Inst => b.accessChain(data, b.u32(0), b.u32(STRIDE * index + at));
    const args = operands.map((_, at) => b.bitcast(F32, b.load(word(at))));
    const result = b.emit(row, args.length === 1 ? U32 : F32, args);
    result.flags |= InstFlag.Precise;
    b.store(word(0), b.bitcast(U32, result));
  }
  b.terminate(op.return);
  const modes = [annotation(ExecutionMode.LocalSize, 1, 1, 1)];
  if (keepsSpecials) modes.push(annotation(ExecutionMode.SignedZeroInfNanPreserve, 32));
  module.functions.push(b.fn);
  module.entryPoints.push({ name: "main", model: ExecutionModel.GLCompute, func: b.fn, modes, interface: [] });
  return emitSpirv(module).words;
}
