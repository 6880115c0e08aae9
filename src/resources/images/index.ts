/**
 * Lowers the guest's image operations, whose descriptors are pinned, to SPIR-V's.
 *
 *   textureSample(image, sampler, uv)   →   sample(sampledImage(load(texture0), load(sampler0)), uv)
 */
import { Uses } from "../../analysis/uses.js";
import type { ImageShape } from "../../host/reflection.js";
import type { Builder } from "../../ir/builder.js";
import { IMAGE_OPS, imageOperandsOf, TEXEL } from "../../ir/guest.js";
import type { Inst } from "../../ir/inst.js";
import type { Op } from "../../ir/op.js";
import { op } from "../../ir/ops/index.js";
import { rewriteOps } from "../../ir/rewrite.js";
import { VOID } from "../../ir/types.js";
import { withFields } from "../../support/lists.js";
import type { ResourceContext } from "../context.js";
import { narrowed } from "../texels.js";
import type { ImageAccess, ImageUse } from "./access.js";
import { ImageBindings } from "./image-bindings.js";
import { imageKindOf } from "./kinds.js";
import { gather, queryLod, sample } from "./sampling.js";
import type { DescriptorTables } from "./tables.js";
import { loadTexel, querySamples, querySize, storeTexel, texelAtomic } from "./texel-access.js";

const LOWERINGS = new Map<Op, (b: Builder, access: ImageAccess) => Inst[]>([
  [op.textureSample, sample],
  [op.textureGather, gather],
  [op.textureLod, queryLod],
  [op.textureSize, querySize],
  [op.textureSamples, querySamples],
  [op.texelLoad, loadTexel],
  [op.texelStore, storeTexel],
  [op.texelAtomic, texelAtomic],
]);

export function lowerImages(cx: ResourceContext, tables: DescriptorTables): void {
  if (!cx.fn.mayHave(IMAGE_OPS)) return;
  const bindings = new ImageBindings(cx, tables);
  const uses = surveyImages(cx, bindings);
  rewriteOps(cx.fn, IMAGE_OPS, (inst, b) => lowerAccess(b, inst, cx, bindings, uses.get(inst)!));
}

/** By instruction. Descriptors with the same first word are one image, since compilers patch the others. */
function surveyImages(cx: ResourceContext, bindings: ImageBindings): Map<Inst, ImageUse> {
  const byImage = new Map<number | undefined, Inst[]>();
  for (const inst of cx.fn.withOp(IMAGE_OPS)) {
    const key = bindings.wordsOf(inst.args[1]!)[0];
    if (!byImage.get(key)?.push(inst)) byImage.set(key, [inst]);
  }
  let valueUses: Uses | undefined;
  const lazyUses = (): Uses => {
    valueUses ??= new Uses(cx.fn);
    return valueUses;
  };
  const uses = new Map<Inst, ImageUse>();
  for (const accesses of byImage.values()) {
    const has = (opcode: Op) => accesses.some((inst) => inst.op === opcode);
    const traits = accesses.map((inst) => op.texelLoad.of(inst));
    const atomic = has(op.texelAtomic);
    const written = atomic || has(op.texelStore);
    const use: ImageUse = {
      kind: imageKindOf(cx, bindings.wordsOf(accesses[0]!.args[1]!), accesses, lazyUses),
      storage: written || traits.some((each) => each.storage || each.coherent),
      read: atomic || has(op.texelLoad),
      written,
      coherent: traits.some((each) => each.coherent),
      atomic,
    };
    for (const inst of accesses) uses.set(inst, use);
  }
  return uses;
}

function lowerAccess(b: Builder, inst: Inst, cx: ResourceContext, bindings: ImageBindings, use: ImageUse): Inst | null {
  const traits = op.texelLoad.of(inst);
  let operands = imageOperandsOf(inst);
  let shape = shapeOf(traits.shape, use.kind.shape);
  if (traits.faceCoordinates) {
    operands = cx.rules.images!.byDirection!(b, operands);
    const { type } = operands.coordinates!;
    shape = type.kind === "vector" && type.count === 4 ? "cube-array" : "cube";
  }
  // Vulkan reads single texels of a cube only through a storage image.
  const storage = use.storage || (inst.op === op.texelLoad && shape.startsWith("cube"));
  const words = LOWERINGS.get(inst.op)!(b, {
    cx,
    bindings,
    operands,
    traits,
    shape,
    use: withFields(use, { storage }),
  });
  if (inst.type !== TEXEL) return inst.type === VOID ? null : words[0]!;
  const isFloat = use.kind.texelType === "float";
  const given = traits.halves ? words.map((word) => narrowed(b, word, isFloat)) : words;
  return b.construct(
    TEXEL,
    [0, 1, 2, 3].map((index) => given[index] ?? b.u32(0)),
  );
}

/** An instruction cannot tell a texel buffer from a one-dimensional image. */
function shapeOf(byInstruction: ImageShape | undefined, byDescriptor: ImageShape | undefined): ImageShape {
  return byDescriptor === "buffer" ? byDescriptor : (byInstruction ?? byDescriptor ?? "2d");
}
