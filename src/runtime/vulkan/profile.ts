/** The host profile of a Vulkan device: what it reports, and what it must be asked by running. */

import { floatControlFeatures, INDEPENDENCES } from "../../host/float-controls.js";
import type { HostProfile } from "../../host/options.js";
import {
  Capability,
  Decoration,
  ExecutionMode,
  ExecutionModel,
  GlslStd450,
  MemoryModel,
  SpvOp,
  StorageClass,
} from "../../spirv-binary/enums.js";
import { bytesOf, wordsOf } from "../../support/bytes.js";
import { type Device, SOFTWARE_SHARED_BYTES } from "../device.js";
import type { Adapter } from "./adapter.js";

/** The vendors whose conversion instructions saturate. */
const SATURATING_VENDORS = [0x1002, 0x10de];

export function readProfile({ features, properties }: Adapter, device: Device): HostProfile {
  const has = (...names: string[]): boolean => names.every((name) => features.has(name));
  const { limits } = properties;
  const isLavapipe = properties.deviceName.startsWith("llvmpipe");
  return {
    subgroupSize: properties.subgroupSize,
    features: {
      robustBufferAccess2: has("robustBufferAccess2"),
      robustImageAccess2: has("robustImageAccess2"),
      storageBuffer8BitAccess: has("storageBuffer8BitAccess"),
      storageBuffer16BitAccess: has("storageBuffer16BitAccess"),
      shaderInt64: has("shaderInt64"),
      shaderFloat16: has("shaderFloat16"),
      shaderFloat64: has("shaderFloat64"),
      shaderBufferInt64Atomics: has("shaderBufferInt64Atomics"),
      shaderSharedInt64Atomics: has("shaderSharedInt64Atomics"),
      shaderStorageImageWithoutFormat: has(
        "shaderStorageImageReadWithoutFormat",
        "shaderStorageImageWriteWithoutFormat",
      ),
      descriptorIndexing: has("runtimeDescriptorArray", "shaderSampledImageArrayNonUniformIndexing"),
      shaderResourceMinLod: has("shaderResourceMinLod"),
      fragmentShaderBarycentric: has("fragmentShaderBarycentric"),
      shaderMaximalReconvergence: has("shaderMaximalReconvergence"),
      aliasedBindings: true,
      vulkanMemoryModel: has("vulkanMemoryModel", "vulkanMemoryModelDeviceScope"),
      flushesDenormals: squarePlus(device, 2 ** -70, 0) === 0,
      ...floatControlFeatures((name) => properties[name] === 1),
      // This square needs 25 bits. Less its rounded value, it is 0 unless `Fma` rounds only once.
      fusedFma: squarePlus(device, 1 + 2 ** -12, -(1 + 2 ** -11)) !== 0,
      shaderSignedZeroInfNanPreserve: ([16, 32, 64] as const).every(
        (bits) => properties[`shaderSignedZeroInfNanPreserveFloat${bits}`] === 1,
      ),
      saturatingConversions: SATURATING_VENDORS.includes(properties.vendorID),
      lockStepSubgroups: isLavapipe,
    },
    denormBehaviorIndependence: INDEPENDENCES[properties.denormBehaviorIndependence]!,
    roundingModeIndependence: INDEPENDENCES[properties.roundingModeIndependence]!,
    storageBufferAlignment: Number(limits.minStorageBufferOffsetAlignment),
    uniformBufferAlignment: Number(limits.minUniformBufferOffsetAlignment),
    uniformBufferBytes: Math.min(limits.maxUniformBufferRange, 65536),
    // lavapipe reports 32 KiB, which is half of what guests may use, but allocates whatever a shader declares.
    sharedBytes: isLavapipe ? SOFTWARE_SHARED_BYTES : limits.maxComputeSharedMemorySize,
  };
}

/** The bits of the device's `Fma(x, x, y)`. */
function squarePlus(device: Device, x: number, y: number): number {
  const buffer = device.createBuffer(bytesOf(Float32Array.of(x, y)));
  const probe = device.prepareDispatch({
    shader: { stage: "compute", spirv: fmaProbe() },
    bindings: [{ set: 0, binding: 0, descriptors: [{ kind: "storage-buffer", buffer }] }],
    groups: [1, 1, 1],
  });
  probe.run();
  const bits = wordsOf(buffer.read())[0]!;
  probe.destroy();
  buffer.destroy();
  return bits;
}

/** `buffer { float x, y; }; void main() { precise x = fma(x, x, y); }` */
function fmaProbe(): Uint32Array {
  const [glsl, main, none, signature, float, uint, block, blockPointer, floatPointer] = [1, 2, 3, 4, 5, 6, 7, 8, 9];
  const [zero, one, data, label, xAt, yAt, x, y, result, bound] = [10, 11, 12, 13, 14, 15, 16, 17, 18, 19];
  const text = (ascii: string): number[] => [...wordsOf(new TextEncoder().encode(`${ascii}\0\0\0\0`))];
  const instructions = [
    [SpvOp.Capability, Capability.Shader],
    [SpvOp.ExtInstImport, glsl, ...text("GLSL.std.450")],
    [SpvOp.MemoryModel, 0, MemoryModel.GLSL450],
    [SpvOp.EntryPoint, ExecutionModel.GLCompute, main, ...text("main")],
    [SpvOp.ExecutionMode, main, ExecutionMode.LocalSize, 1, 1, 1],
    [SpvOp.Decorate, block, Decoration.Block],
    [SpvOp.MemberDecorate, block, 0, Decoration.Offset, 0],
    [SpvOp.MemberDecorate, block, 1, Decoration.Offset, 4],
    [SpvOp.Decorate, data, Decoration.DescriptorSet, 0],
    [SpvOp.Decorate, data, Decoration.Binding, 0],
    [SpvOp.Decorate, result, Decoration.NoContraction],
    [SpvOp.TypeVoid, none],
    [SpvOp.TypeFunction, signature, none],
    [SpvOp.TypeFloat, float, 32],
    [SpvOp.TypeInt, uint, 32, 0],
    [SpvOp.TypeStruct, block, float, float],
    [SpvOp.TypePointer, blockPointer, StorageClass.StorageBuffer, block],
    [SpvOp.TypePointer, floatPointer, StorageClass.StorageBuffer, float],
    [SpvOp.Constant, uint, zero, 0],
    [SpvOp.Constant, uint, one, 1],
    [SpvOp.Variable, blockPointer, data, StorageClass.StorageBuffer],
    [SpvOp.Function, none, main, 0, signature],
    [SpvOp.Label, label],
    [SpvOp.AccessChain, floatPointer, xAt, data, zero],
    [SpvOp.AccessChain, floatPointer, yAt, data, one],
    [SpvOp.Load, float, x, xAt],
    [SpvOp.Load, float, y, yAt],
    [SpvOp.ExtInst, float, result, glsl, GlslStd450.Fma, x, x, y],
    [SpvOp.Store, xAt, result],
    [SpvOp.Return],
    [SpvOp.FunctionEnd],
  ];
  const words = instructions.flatMap(([opcode, ...operands]) => [((operands.length + 1) << 16) | opcode!, ...operands]);
  return Uint32Array.of(0x07230203, 0x00010300, 0, bound, 0, ...words);
}
