/**
 * Declares images and samplers apart, as their uses require: WGSL has the comparison in both types, and a storage
 * texture's direction in its own. A combined image sampler keeps its binding for the texture, and its sampler lies a fixed
 * distance above, so that stages which are compiled apart agree.
 *
 *   x = sample (load @combined), uv      →      x = textureSample(@texture, @sampler, uv)
 */
import type { Inst } from "../../../ir/inst.js";
import type { Global } from "../../../ir/module.js";
import type { Op } from "../../../ir/op.js";
import { op } from "../../../ir/ops/index.js";
import { pathOf } from "../../../ir/pointers.js";
import { rewrite } from "../../../ir/rewrite.js";
import { type ImageType, imageType, pointeeOf, SAMPLER, type Type } from "../../../ir/types.js";
import { Dim, StorageClass } from "../../../spirv-binary/enums.js";
import { nameOf } from "../../../spirv-binary/grammar.js";
import { groupBy } from "../../../support/maps.js";
import { lacks, type Resource, type WgslModule } from "../module.js";
import { COMPARING, TextureCall } from "./texture-calls.js";

/** Operations that only make one handle of others. */
const HANDLE_OPERATIONS: ReadonlySet<Op> = new Set<Op>([op.imageOf, op.sampledImage]);

export function declareTextures(wgsl: WgslModule): void {
  const accesses = new Set<Inst>();
  for (const fn of wgsl.module.functions) fn.forEachInst((inst) => isAccess(inst) && accesses.add(inst));
  const textures = new Map<Global, Global>();
  for (const [variable, uses] of groupBy(accesses, (inst) => variableOf(inst.args[0]!, 0))) {
    textures.set(variable, declareTexture(wgsl, variable, uses));
  }
  const sampling = [...accesses].filter((inst) => inst.args[0]!.type.kind === "sampledImage");
  const samplers = new Map<Global, Global>();
  for (const [variable, uses] of groupBy(sampling, (inst) => variableOf(inst.args[0]!, 1))) {
    samplers.set(variable, declareSampler(wgsl, variable, uses));
  }
  for (const fn of wgsl.module.functions) {
    rewrite(fn, (inst, b) => {
      if (!accesses.has(inst)) return undefined;
      const handle = inst.args[0]!;
      const sampler = handle.type.kind === "sampledImage" ? samplers.get(variableOf(handle, 1)) : undefined;
      const variable = variableOf(handle, 0);
      return new TextureCall(wgsl, b, inst, imageOf(variable), textures.get(variable)!, sampler).build();
    });
  }
}

function isAccess(inst: Inst): boolean {
  const kind = inst.args[0]?.type.kind;
  if (kind !== "image" && kind !== "sampledImage") return false;
  return inst.op !== op.phi && !HANDLE_OPERATIONS.has(inst.op);
}

/** The variable of a handle's image (part 0) or sampler (part 1). */
function variableOf(handle: Inst, part: 0 | 1): Global {
  let source = handle;
  while (HANDLE_OPERATIONS.has(source.op)) source = source.args[source.op === op.sampledImage ? part : 0]!;
  const path = source.op === op.load ? pathOf(source.args[0]!) : undefined;
  if (path?.global === undefined) throw lacks("images or samplers that are chosen as the shader runs", handle);
  if (path.indexes.length > 0)
    throw lacks("arrays of images or samplers that are indexed as the shader runs (bindless)", handle);
  return path.global;
}

function declare(wgsl: WgslModule, type: Type, name: string | null, resource: Resource): Global {
  const variable = wgsl.module.addVariable(StorageClass.UniformConstant, type, name);
  wgsl.resources.set(variable, resource);
  return variable;
}

function declareTexture(wgsl: WgslModule, variable: Global, uses: Inst[]): Global {
  const image = imageOf(variable);
  const depth = Number(uses.some((use) => COMPARING.has(use.op)));
  const type = imageType(webGpuShape({ ...image, depth }, uses[0]!));
  if (image.sampled !== 2)
    return declare(wgsl, type, variable.name, { ...wgsl.placeOf(variable, "texture"), kind: "texture" });
  const isWritten = uses.some((use) => use.op === op.imageWrite);
  const access = !isWritten ? "read" : uses.some((use) => use.op === op.imageRead) ? "read_write" : "write";
  return declare(wgsl, type, variable.name, { ...wgsl.placeOf(variable, "texture"), kind: "storage-texture", access });
}

function imageOf(variable: Global): ImageType {
  const declared = pointeeOf(variable);
  return declared.kind === "sampledImage" ? declared.image : (declared as ImageType);
}

/** A 1D array or depth texture is a 2D one of one row, and a cube that is written is the array of its faces. */
function webGpuShape(image: ImageType, use: Inst): ImageType {
  const { dim, arrayed, multisampled, sampled, depth } = image;
  const isStorage = sampled === 2;
  if (dim > Dim.Cube) throw lacks(`images of dimension ${nameOf(Dim, dim)}`, use);
  if (multisampled && (arrayed || isStorage)) throw lacks("multisampled array or storage textures", use);
  if (dim === Dim["1D"] && (arrayed || depth === 1)) return { ...image, dim: Dim["2D"] };
  return dim === Dim.Cube && isStorage ? { ...image, dim: Dim["2D"], arrayed: true } : image;
}

function declareSampler(wgsl: WgslModule, variable: Global, uses: Inst[]): Global {
  const comparing = uses.filter((use) => COMPARING.has(use.op));
  if (comparing.length > 0 && comparing.length < uses.length) {
    throw lacks("samplers that both compare and do not", comparing[0]);
  }
  const kind = comparing.length > 0 ? "comparison-sampler" : "sampler";
  const name = pointeeOf(variable) === SAMPLER ? variable.name : `${variable.name ?? ""} sampler`;
  return declare(wgsl, SAMPLER, name, { ...wgsl.placeOf(variable, "sampler"), kind });
}
