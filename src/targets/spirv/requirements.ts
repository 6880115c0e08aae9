/** Works out the capabilities and extensions that a module needs from what the back end emits. */
import { type Inst, InstFlag } from "../../ir/inst.js";
import { annotationValue, type Module } from "../../ir/module.js";
import type { Op } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import { F32, type ImageType, type PointerType, type Type, U32 } from "../../ir/types.js";
import {
  BuiltIn,
  Capability,
  Decoration,
  Dim,
  ExecutionMode,
  ExecutionModel,
  GroupOperation,
  ImageFormat,
  SpvOp,
  StorageClass,
} from "../../spirv-binary/enums.js";
import {
  CAPABILITY_EXTENSIONS,
  ENUMERANT_CAPABILITIES,
  OPCODE_CAPABILITIES,
} from "../../spirv-binary/grammar-tables.js";
import { versionWord } from "../../spirv-binary/words.js";

const INT_WIDTHS: Readonly<Record<number, number>> = { 8: Capability.Int8, 16: Capability.Int16, 64: Capability.Int64 };
const FLOAT_WIDTHS: Readonly<Record<number, number>> = { 16: Capability.Float16, 64: Capability.Float64 };

/** What a storage class needs to hold 8-bit and 16-bit scalars. */
const NARROW_STORAGE: Readonly<Record<number, Readonly<Record<number, number>>>> = {
  [StorageClass.StorageBuffer]: { 8: Capability.StorageBuffer8BitAccess, 16: Capability.StorageBuffer16BitAccess },
  [StorageClass.PhysicalStorageBuffer]: {
    8: Capability.StorageBuffer8BitAccess,
    16: Capability.StorageBuffer16BitAccess,
  },
  [StorageClass.Uniform]: {
    8: Capability.UniformAndStorageBuffer8BitAccess,
    16: Capability.UniformAndStorageBuffer16BitAccess,
  },
  [StorageClass.PushConstant]: { 8: Capability.StoragePushConstant8, 16: Capability.StoragePushConstant16 },
  [StorageClass.Input]: { 16: Capability.StorageInputOutput16 },
  [StorageClass.Output]: { 16: Capability.StorageInputOutput16 },
};

const NARROW_SHARED: Readonly<Record<number, number>> = {
  8: Capability.WorkgroupMemoryExplicitLayout8BitAccessKHR,
  16: Capability.WorkgroupMemoryExplicitLayout16BitAccessKHR,
};

/** For each dimension that needs one, the capability of a sampled image and of a storage image. */
const DIMENSIONS: Readonly<Record<number, readonly [number, number]>> = {
  [Dim["1D"]]: [Capability.Sampled1D, Capability.Image1D],
  [Dim.Rect]: [Capability.SampledRect, Capability.ImageRect],
  [Dim.Buffer]: [Capability.SampledBuffer, Capability.ImageBuffer],
  [Dim.SubpassData]: [Capability.InputAttachment, Capability.InputAttachment],
};

/** Where the grammar offers a choice, these serve only Kernel modules, or imply more than is needed. */
const LAST_RESORTS: ReadonlySet<number> = new Set([Capability.Kernel, Capability.Addresses, Capability.MultiViewport]);

export class Requirements {
  readonly capabilities: Set<number>;
  readonly extensions: Set<string>;
  /** SPIR-V input states its own needs, and often more narrowly than we could. */
  private readonly derives: boolean;
  private readonly implied = new Set<number>();

  constructor(
    private readonly module: Module,
    private readonly version: number,
  ) {
    this.derives = module.source === null;
    this.capabilities = this.derives ? new Set() : new Set(module.capabilities);
    this.extensions = new Set(module.extensions);
    this.need(Capability.Shader);
    for (const capability of module.capabilities) this.need(capability);
  }

  enumerant(kind: keyof typeof ENUMERANT_CAPABILITIES, value: number): void {
    this.needAny(ENUMERANT_CAPABILITIES[kind][value]);
  }

  mode(mode: number): void {
    this.enumerant("ExecutionMode", mode);
    if (mode === ExecutionMode.MaximallyReconvergesKHR) this.extension("SPV_KHR_maximal_reconvergence");
  }

  decoration(kind: number, operand: number): void {
    const isIndex = operand === BuiltIn.Layer || operand === BuiltIn.ViewportIndex;
    if (kind !== Decoration.BuiltIn) this.enumerant("Decoration", kind);
    else if (isIndex && this.isBeforeGeometry() && this.version < versionWord(1, 5))
      this.need(Capability.ShaderViewportIndexLayerEXT);
    else if (operand === BuiltIn.Layer && this.isBeforeGeometry()) this.need(Capability.ShaderLayer);
    else if (operand === BuiltIn.ViewportIndex && this.isBeforeGeometry()) this.need(Capability.ShaderViewportIndex);
    else if (operand === BuiltIn.ViewportIndex) this.need(Capability.MultiViewport);
    else this.enumerant("BuiltIn", operand);
    if (kind === Decoration.BuiltIn && operand === BuiltIn.PointSize) this.pointSize();
  }

  type(type: Type): void {
    if (!this.derives) return;
    if (type.kind === "int") this.need(INT_WIDTHS[type.bits]);
    else if (type.kind === "float") this.need(FLOAT_WIDTHS[type.bits]);
    else if (type.kind === "image") this.image(type);
    else if (type.kind === "pointer") this.pointer(type);
    else if (type.kind === "opaque") this.opcode(type.opcode);
  }

  opcode(opcode: number): void {
    this.needAny(OPCODE_CAPABILITIES[opcode]);
    if (opcode === SpvOp.TerminateInvocation) this.extension("SPV_KHR_terminate_invocation", versionWord(1, 6));
  }

  /** False where the opcode alone says all, which `firstUse` notes. */
  instruction(inst: Inst): boolean {
    if (!this.derives) return false;
    const opcode = inst.op.spirv;
    if (opcode === SpvOp.AccessChain) this.descriptorIndex(inst);
    else if (opcode >= SpvOp.ImageSampleImplicitLod && opcode <= SpvOp.ImageWrite) this.imageAccess(inst);
    else if (opcode >= SpvOp.AtomicLoad && opcode <= SpvOp.AtomicXor) this.atomic(inst.args[0]!.type as PointerType);
    else if (isGroupArithmetic(opcode)) {
      const isClustered = (inst.data as number[])[0] === GroupOperation.ClusteredReduce;
      this.need(isClustered ? Capability.GroupNonUniformClustered : Capability.GroupNonUniformArithmetic);
    } else return false;
    return true;
  }

  firstUse(used: Op): void {
    if (!this.derives || isGroupArithmetic(used.spirv)) return;
    if (used.spirv >= 0) this.opcode(used.spirv);
    if (used === op.signedByteDot || used === op.unsignedByteDot) this.need(Capability.DotProductInput4x8BitPacked);
    if (used === op.interpolateAtCentroid || used === op.interpolateAtSample || used === op.interpolateAtOffset) {
      this.need(Capability.InterpolationFunction);
    }
  }

  private hasStage(model: number): boolean {
    return this.module.entryPoints.some((entry) => entry.model === model);
  }

  private isBeforeGeometry(): boolean {
    return this.hasStage(ExecutionModel.Vertex) || this.hasStage(ExecutionModel.TessellationEvaluation);
  }

  private pointSize(): void {
    if (this.hasStage(ExecutionModel.Geometry)) this.need(Capability.GeometryPointSize);
    if (this.implied.has(Capability.Tessellation)) this.need(Capability.TessellationPointSize);
  }

  private image(image: ImageType): void {
    const isStorage = image.sampled === 2;
    this.need(DIMENSIONS[image.dim]?.[Number(isStorage)]);
    this.enumerant("ImageFormat", image.format);
    if (image.dim === Dim.Cube && image.arrayed) {
      this.need(isStorage ? Capability.ImageCubeArray : Capability.SampledCubeArray);
    }
    if (image.multisampled && isStorage) this.need(Capability.StorageImageMultisample);
    if (image.multisampled && isStorage && image.arrayed) this.need(Capability.ImageMSArray);
  }

  private pointer({ storage, pointee }: PointerType): void {
    this.enumerant("StorageClass", storage);
    if (isDescriptorArray(storage, pointee) && pointee.count === null) this.need(Capability.RuntimeDescriptorArray);
    const isLaidOut = storage === StorageClass.Workgroup && isBlock(pointee);
    if (isLaidOut) this.need(Capability.WorkgroupMemoryExplicitLayoutKHR);
    const narrow = isLaidOut ? NARROW_SHARED : NARROW_STORAGE[storage];
    if (narrow === undefined || pointee === U32 || pointee === F32) return;
    const pending = [pointee];
    for (let type = pending.pop(); type !== undefined; type = pending.pop()) {
      if (type.kind === "struct") for (const member of type.members) pending.push(member.type);
      else if ("element" in type) pending.push(type.element);
      else if ("bits" in type) this.need(narrow[type.bits]);
    }
  }

  private imageAccess(inst: Inst): void {
    const mask = (inst.data as number[] | null)?.[0] ?? 0;
    for (let bits = mask; bits !== 0; bits &= bits - 1) this.enumerant("ImageOperands", bits & -bits);
    const image = inst.args[0]!.type;
    if (image.kind !== "image" || image.format !== ImageFormat.Unknown || image.dim === Dim.SubpassData) return;
    if (inst.op === op.imageRead) this.need(Capability.StorageImageReadWithoutFormat);
    if (inst.op === op.imageWrite) this.need(Capability.StorageImageWriteWithoutFormat);
  }

  private atomic({ pointee }: PointerType): void {
    if (pointee.kind === "int" && pointee.bits === 64) this.need(Capability.Int64Atomics);
  }

  private descriptorIndex(chain: Inst): void {
    const index = chain.args[1];
    if (index === undefined || index.op === op.constant) return;
    const { storage, pointee } = chain.args[0]!.type as PointerType;
    if (!isDescriptorArray(storage, pointee)) return;
    const [dynamic, nonUniform] = indexingCapabilities(storage, pointee.element);
    this.need(dynamic);
    if (((chain.flags | index.flags) & InstFlag.NonUniform) !== 0) this.need(nonUniform);
  }

  private needAny(choices: readonly number[] | undefined): void {
    if (choices === undefined || choices.some((choice) => this.implied.has(choice))) return;
    this.need(choices.find((choice) => !LAST_RESORTS.has(choice)));
  }

  private need(capability: number | undefined): void {
    if (!this.derives || capability === undefined || this.capabilities.has(capability)) return;
    this.capabilities.add(capability);
    const extension = CAPABILITY_EXTENSIONS[capability];
    if (extension !== undefined) this.extension(...extension);
    const pending = [capability];
    for (const implied of pending) {
      this.implied.add(implied);
      pending.push(...(ENUMERANT_CAPABILITIES.Capability[implied] ?? []));
    }
  }

  private extension(name: string, coreSince = Number.POSITIVE_INFINITY): void {
    if (this.derives && this.version < coreSince) this.extensions.add(name);
  }
}

function isGroupArithmetic(opcode: number): boolean {
  return opcode >= SpvOp.GroupNonUniformIAdd && opcode <= SpvOp.GroupNonUniformLogicalXor;
}

function isDescriptorArray(storage: number, pointee: Type): pointee is Type & { kind: "array" } {
  if (pointee.kind !== "array") return false;
  if (storage === StorageClass.UniformConstant) return true;
  return isBlock(pointee.element);
}

function isBlock(type: Type): boolean {
  return type.kind === "struct" && annotationValue(type.decorations, Decoration.Block) !== undefined;
}

/** What an array of descriptors needs to be indexed by a uniform value, and by any value. */
function indexingCapabilities(storage: number, element: Type): readonly [number, number] {
  const C = Capability;
  if (storage === StorageClass.StorageBuffer) {
    return [C.StorageBufferArrayDynamicIndexing, C.StorageBufferArrayNonUniformIndexing];
  }
  if (storage === StorageClass.Uniform) {
    return [C.UniformBufferArrayDynamicIndexing, C.UniformBufferArrayNonUniformIndexing];
  }
  const image = element.kind === "sampledImage" ? element.image : element;
  const isStorage = image.kind === "image" && image.sampled === 2;
  if (image.kind === "image" && image.dim === Dim.Buffer) {
    return isStorage
      ? [C.StorageTexelBufferArrayDynamicIndexing, C.StorageTexelBufferArrayNonUniformIndexing]
      : [C.UniformTexelBufferArrayDynamicIndexing, C.UniformTexelBufferArrayNonUniformIndexing];
  }
  return isStorage
    ? [C.StorageImageArrayDynamicIndexing, C.StorageImageArrayNonUniformIndexing]
    : [C.SampledImageArrayDynamicIndexing, C.SampledImageArrayNonUniformIndexing];
}
