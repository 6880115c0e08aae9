/**
 * Lowers the guest's image operations, whose descriptors are pinned, to SPIR-V's.
 *
 *   textureSample(image, sampler, uv)   →   sample(sampledImage(load(texture0), load(sampler0)), uv)
 */
import { type Assumption, assume } from "../../host/assumptions.js";
import { decodeImage, holds } from "../../host/draw/known.js";
import { familyOf } from "../../host/image-fit.js";
import type { ImageShape } from "../../host/reflection.js";
import type { Builder } from "../../ir/builder.js";
import { IMAGE_OPS, imageOperandsOf, TEXEL } from "../../ir/guest.js";
import type { Inst } from "../../ir/inst.js";
import type { Op } from "../../ir/op.js";
import { Coherence } from "../../ir/ops/guest-memory.js";
import { op } from "../../ir/ops/index.js";
import { rewriteOps } from "../../ir/rewrite.js";
import { U32 } from "../../ir/types.js";
import { badInput } from "../../support/errors.js";
import { type ResourceContext, withLiteral } from "../context.js";
import { narrowed } from "../texels.js";
import type { ImageAccess, ImageUse } from "./access.js";
import { DescriptorFields } from "./fields.js";
import { ImageBindings } from "./image-bindings.js";
import { type ImageKind, imageKindOf, usersOfTexels } from "./kinds.js";
import { accessInOtherSize, differsInSize } from "./raw-sizes.js";
import { gather, queryLod, sample } from "./sampling.js";
import type { DescriptorTables } from "./tables.js";
import { loadTexel, querySamples, querySize, storeTexel, texelAtomic } from "./texel-access.js";
import { eachVariant } from "./variants.js";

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
  const surveys = surveyImages(cx, bindings);
  rewriteOps(cx.fn, IMAGE_OPS, (inst, b) => lowerAccess(b, inst, cx, tables, bindings, surveys.get(inst)!));
}

interface Survey extends Omit<ImageUse, "kind"> {
  /** Of a handle, or a guess. */
  kind(): ImageKind;
}

/** By instruction. Descriptors with the same first word are one image, since compilers patch the others. */
function surveyImages(cx: ResourceContext, bindings: ImageBindings): Map<Inst, Survey> {
  const byImage = new Map<number | undefined, Inst[]>();
  for (const inst of cx.fn.withOp(IMAGE_OPS)) {
    const key = bindings.wordsOf(inst.args[1]!)[0];
    if (!byImage.get(key)?.push(inst)) byImage.set(key, [inst]);
  }
  let found: Map<Inst, Inst[]> | undefined;
  const lazyUses = (access: Inst): Inst[] => {
    found ??= usersOfTexels(cx.fn);
    return found.get(access) ?? [];
  };
  const uses = new Map<Inst, Survey>();
  for (const accesses of byImage.values()) {
    const has = (opcode: Op) => accesses.some((inst) => inst.op === opcode);
    const traits = accesses.map((inst) => op.texelLoad.of(inst));
    const atomic = has(op.texelAtomic);
    const written = atomic || has(op.texelStore);
    const words = bindings.wordsOf(accesses[0]!.args[1]!);
    // A guess reads the code around the accesses, so it is made before any is lowered; and reported only if it is used.
    const assumptions: Assumption[] = [];
    const kind = isStated(cx, words) ? undefined : imageKindOf(cx, words, accesses, lazyUses, assumptions);
    const use: Survey = {
      kind() {
        for (const each of assumptions) assume(cx.assumptions, each, each.value, each.reason);
        return kind ?? imageKindOf(cx, [], [], lazyUses, cx.assumptions);
      },
      storage: written || traits.some((each) => each.storage || each.coherent === Coherence.volatile),
      read: atomic || has(op.texelLoad) || traits.some((each) => kind && differsInSize(each, kind)),
      written,
      coherent: traits.some((each) => each.coherent),
      atomic: accesses.some((inst) => inst.op === op.texelAtomic && inst.type === U32),
    };
    for (const inst of accesses) uses.set(inst, use);
  }
  return uses;
}

function isStated({ origins, descriptors }: ResourceContext, words: readonly number[]): boolean {
  const known = words.map((word) => origins.known(word));
  return known.length >= 4 && known.every((word) => word !== undefined) && holds(descriptors!, "image", known);
}

function lowerAccess(
  b: Builder,
  inst: Inst,
  cx: ResourceContext,
  tables: DescriptorTables,
  bindings: ImageBindings,
  survey: Survey,
): Inst | null {
  const rules = cx.rules.images;
  const traits = op.texelLoad.of(inst);
  let operands = imageOperandsOf(inst);
  // Past its array an image is null. The access itself goes to the last slot, so that derivatives need no branch.
  const table = bindings.tableOf(operands.image);
  const isBound = table?.short && withLiteral(b, op.ult, operands.image.args[0]!, table.count);
  if (isBound) operands.predicate = b.and(operands.predicate, isBound);
  let shape = shapeOf(
    traits.shape,
    rules?.image ? statedShape(cx, operands.image, traits.shape!) : (survey.kind().shape ?? traits.likelyShape),
    rules?.image !== undefined,
  );
  if (rules?.image && operands.sampler && shape.startsWith("2d-ms")) {
    throw badInput("a multisampled image cannot be filtered", { offset: b.offset, advice: "Check its descriptor." });
  }
  if (traits.faceCoordinates && shape === "cube") {
    operands = rules!.byDirection!(b, operands);
    const { type } = operands.coordinates!;
    shape = type.kind === "vector" && type.count === 4 ? "cube-array" : "cube";
  }
  // Vulkan reads single texels of a cube only through a storage image.
  const storage = (traits.storage ?? survey.storage) || (inst.op === op.texelLoad && shape.startsWith("cube"));
  if (cx.host.resolutionScaling && shape.startsWith("2d") && !survey.written) bindings.allowScaling(operands.image);
  const image = rules?.image?.(new DescriptorFields(b, cx, tables, operands.image, shape), shape);
  const sampler = operands.sampler && rules?.sampler?.(new DescriptorFields(b, cx, tables, operands.sampler));
  const { kind, atomic, read, written, coherent } = survey;
  const use = { kind, atomic, storage, read, written, coherent };

  const results = eachVariant(
    b,
    { opcode: inst.op, cx, bindings, operands, traits, shape, use, image, sampler },
    (access, format) => {
      const lower = !image && differsInSize(traits, access.use.kind) ? accessInOtherSize : LOWERINGS.get(inst.op)!;
      const found = format && image!.needsNoBinding(format) ? image!.answer(access, format) : lower(b, access);
      if (inst.type !== TEXEL) return found;
      const isFloat = access.use.kind.texelType === "float";
      const given = traits.halves ? found.map((word) => narrowed(b, word, isFloat)) : found;
      return [0, 1, 2, 3].map((index) => given[index] ?? b.u32(0));
    },
  );
  const words = isBound ? results.map((word) => b.select(isBound, word, b.fn.zero(word.type))) : results;
  return inst.type === TEXEL ? b.construct(TEXEL, words) : (words[0] ?? null);
}

/** The hardware looks an image up as its descriptor says, with zeros for the coordinates that an instruction lacks. */
function statedShape(cx: ResourceContext, descriptor: Inst, byInstruction: ImageShape): ImageShape | undefined {
  const words = descriptor.op === op.descriptor ? cx.tracer.descriptor(descriptor)! : [];
  const known = words.map((word) => cx.origins.known(word));
  if (known.length === 0 || !known.every((word) => word !== undefined)) return undefined;
  const shape = decodeImage(cx.descriptors!, known, cx.origins.describe(words[0]!))?.shape;
  if (!shape || familyOf(shape) === familyOf(byInstruction)) return undefined;
  return shape === "cube" ? "2d-array" : shape;
}

/** An instruction cannot tell a texel buffer from a one-dimensional image. */
function shapeOf(
  byInstruction: ImageShape | undefined,
  byDescriptor: ImageShape | undefined,
  overrides: boolean,
): ImageShape {
  return (overrides || byDescriptor === "buffer" ? byDescriptor : undefined) ?? byInstruction ?? byDescriptor ?? "2d";
}
